import pytest


@pytest.mark.parametrize(
    ("name", "item"),
    [
        ("the harbour lights", "001"),
        ("HARBOUR LIGHTS", "001"),
        ("Harbor Lights", "001"),
        ("Hrabour Lights", "001"),
        ("cafe etoile", "004"),
        ("Star Diner", "004"),
        ("Night Signal 2", "005"),
        ("Dust Kings", "006"),
        ("Last Rail", "006"),
        ("Iron Orchard", "002"),
        ("Iron Orchard (2011)", "003"),
        ("iron orchard 2011", "003"),
        ("Iron Orchard (2024)", None),
        ("Night Signal 3", None),
        ("Harbour", None),
        ("Silver Submarine", None),
        ("", None),
        ("'; --", None),
    ],
)
def test_a_name_links_to_its_item_or_to_nothing(engine, name, item):
    row = engine.catalog.names.link(name)
    assert (None if row is None else engine.catalog.ids[row]) == item


def test_an_item_just_shown_wins_a_tie(engine):
    catalog = engine.catalog
    assert catalog.names.link("Iron Orchard", [catalog.row_of["003"]]) == catalog.row_of["003"]


def test_every_swap_of_two_letters_links_back(engine):
    name = "crimson lantern"
    for place in range(len(name) - 1):
        typo = name[:place] + name[place + 1] + name[place] + name[place + 2 :]
        assert engine.catalog.names.link(typo) == engine.catalog.row_of["179"]


def test_a_title_is_known_without_its_author_or_edition(build):
    titles = ["Ada Quill's River Barons II", "Frostfall V: Northreach Gold Edition", "Tin Sky"]
    catalog = build("id,title\n" + "".join(f"{n},{title}\n" for n, title in enumerate(titles)))
    assert [catalog.names.link(name) for name in ("River Barons 2", "Northreach")] == [0, 1]


def test_a_value_links_within_its_column_only(build):
    rows = [
        f"{n},Bar {n},{'Halvor Labs' if n else 'Soap Works'},{'Soap' if n % 2 else 'C++'}\n"
        for n in range(12)
    ]
    named = build("id,title,brand,category\n" + "".join(rows)).values.named
    asked = [
        ("brand", "halvor"),
        ("category", "soaps"),
        ("category", "halvor"),
        ("brand", "halvro labs"),
    ]
    assert [[value.text for value in named(*own)] for own in asked] == [
        ["Halvor Labs"],
        ["Soap"],
        [],
        ["Halvor Labs"],
    ]


def test_a_series_is_known_by_its_first_letters(build):
    titles = ["Dominions V", "Tin", "Tinderbox 2", "Ash Road 3"]
    rows = "".join(f"{n},{title},{500 + n}\n" for n, title in enumerate(titles))
    link = build("id,title,votes\n" + rows).names.link
    assert [link(name) for name in ("Dom 5", "Dom 6", "Tin 2", "Ash 3")] == [0, None, None, None]


def test_a_kind_links_to_the_value_that_lists_it(build):
    kinds = ["Desk Lamps & Shades"] * 12 + ["Rugs & Mats"] * 12 + ["Rugs", "Lamps", "Lamps"]
    rows = "".join(f"{n},Thing {n},{kind}\n" for n, kind in enumerate(kinds))
    values = build("id,title,category\n" + rows).values
    found = [[v.text for v in own] for _, own in values.mentions("a desk shade, a rug and a mat")]
    assert found == [["Desk Lamps & Shades"], ["Rugs & Mats", "Rugs"]]


def test_initials_win_over_a_title_that_starts_with_them(build):
    titles = ["SR:DT Wallpapers", "Star Rovers: Deep Tide"]
    rows = "".join(f"{n},{title},{1 + 500 * n}\n" for n, title in enumerate(titles))
    assert build("id,title,votes\n" + rows).names.link("SR:DT") == 1
