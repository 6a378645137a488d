"""However a table is saved, it reads back the same, or the message names the cause."""

import csv
import gzip
import io
import json
from datetime import date

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rechain.catalog import Report, Settings
from rechain.catalog.reading import read_items
from rechain.errors import InputError

HEADER = ["id", "title", "price", "released", "tags"]
WORDS = st.sampled_from(["Öl", "灯", 'the "big" one', "a, b", "x; y", "Tom & Jo", "50%", "it's"])
ROW = st.tuples(
    WORDS,
    st.none() | st.integers(1, 500_000).map(lambda cents: cents / 100),
    st.dates(date(1950, 1, 1), date(2020, 1, 1)),
    st.lists(
        st.sampled_from(["red", "big", "old wood", "Zoë"]), min_size=1, max_size=3, unique=True
    ),
)
# The first row settles what would be ambiguous in a small table.
TABLES = st.lists(ROW, min_size=2, max_size=8).map(
    lambda rows: [
        [f"{number:04}", f"Lamp {word} {number}", *rest]
        for number, (word, *rest) in enumerate(
            [("one", 1234.5, date(2001, 2, 25), ["red", "big"]), *rows]
        )
    ]
)
PRICES = {
    "plain": str,
    "dollars": "${:,.2f}".format,
    "comma": lambda price: f"{price:,.2f} €".translate(str.maketrans(",.", ".,")),
    "yuan": "{:.2f}元".format,
}
STYLES = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "newline": st.sampled_from(["\n", "\r\n"]),
        "mark": st.sampled_from(["", "\ufeff"]),
        "header": st.sampled_from([str, str.upper, " {} ".format]),
        "above": st.sampled_from([[], [["Stock list"], []], [["Exported", "2020-01-01"]]]),
        "gaps": st.booleans(),
        "price": st.sampled_from(sorted(PRICES)),
        "missing": st.sampled_from(["", "unknown", "NaN", "N/A"]),
        "date": st.sampled_from(
            ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]
        ),
        "list": st.sampled_from(["|".join, " > ".join, ", ".join, repr, json.dumps]),
    }
)


def read(source, **options):
    report = Report()
    return read_items(source, Settings().with_options(**options), report), report


def read_back(source):
    values = read(source)[0].values
    return [[*row[:4], list(row[4])] for row in zip(*map(values.get, HEADER), strict=True)]


@given(TABLES, STYLES)
@settings(max_examples=150, deadline=None, derandomize=True)
def test_text_files_read_back_the_same(tmp_path_factory, rows, style):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=style["separator"], lineterminator=style["newline"])
    writer.writerows([*style["above"], map(style["header"], HEADER)])
    for item, title, price, released, tags in rows:
        cost = style["missing"] if price is None else PRICES[style["price"]](price)
        writer.writerow([item, title, cost, released.strftime(style["date"]), style["list"](tags)])
        writer.writerows([[], [""] * 5] if style["gaps"] else [])
    path = tmp_path_factory.getbasetemp() / "lamps.csv"
    path.write_bytes((style["mark"] + text.getvalue()).encode())
    assert read_back(path) == rows


@given(TABLES, st.sampled_from(["json", "jsonl", "parquet", "xlsx"]), st.booleans())
@settings(max_examples=30, deadline=None, derandomize=True)
def test_typed_files_read_back_the_same(tmp_path_factory, rows, kind, zipped):
    frame = pd.DataFrame(rows, columns=HEADER)
    path = tmp_path_factory.getbasetemp() / f"lamps.{kind}"
    if kind == "parquet":
        frame.to_parquet(path)
    elif kind == "xlsx":
        frame.to_excel(path, index=False, startrow=2)
    else:
        frame.astype({"released": str}).to_json(path, orient="records", lines=kind == "jsonl")
    if zipped:
        content, path = path.read_bytes(), path.with_name(path.name + ".gz")
        path.write_bytes(gzip.compress(content))
    assert read_back(path) == read_back(frame) == read_back(frame.set_index("id")) == rows


@pytest.mark.parametrize(
    ("content", "flag", "options", "column", "values"),
    [
        (
            b"id,title,day\n1,A,01/02/2020\n2,B,03/04/2020",
            "--date-order",
            {"date_order": "day-first"},
            "day",
            [date(2020, 2, 1), date(2020, 4, 3)],
        ),
        (b"id;title;grams\n1;A;1.234\n2;B;2", "--decimal", {"decimal": ","}, "grams", [1234, 2]),
        (
            "id,title\n1,Café\n2,B".encode("cp1252"),
            "--encoding",
            {"encoding": "cp1252"},
            "title",
            ["Café", "B"],
        ),
        (
            "id,title\n1,Café\n2,B".encode("utf-16"),
            "--encoding",
            {"encoding": "utf-16"},
            "title",
            ["Café", "B"],
        ),
        (
            b"1,Lamp,3.5\n2,Desk,4",
            "--header",
            {"header": ["id", "title", "price"]},
            "price",
            [3.5, 4],
        ),
        (
            b"a1,Lamp,red\na2,Desk,red",
            "--header",
            {"header": ["id", "title", "hue"]},
            "id",
            ["a1", "a2"],
        ),
        (b"title,hue\nLamp,red\nLamp,blue", "--id", {"id": "hue"}, "id", ["red", "blue"]),
    ],
)
def test_an_ambiguity_names_the_flag_that_settles_it(
    tmp_path, content, flag, options, column, values
):
    path = tmp_path / "items.csv"
    path.write_bytes(content)
    with pytest.raises(InputError, match=flag):
        read(path)
    assert read(path, **options)[0].values[column] == values


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"id,title\n", "no rows"),
        ("a.csv", b'id,title\n1,"Lamp\n2,Desk\n', "line 2"),
        ("a.csv", b"id,title\n1,Lamp, big\n2,Desk\n3,Bed\n", "3 cells"),
        ("a.csv", b"id,title\n1," + b"x" * 1_000_001, "limit"),
        ("a.csv", b"c," * 1001, "limit"),
        ("a.json", b'[{"id": 1', "not valid JSON"),
        ("a.json", b"[1, 2]", "one JSON object"),
        ("a.csv.gz", b"id,title", "Cannot read"),
        ("a.xlsx", b"id,title", "Cannot read"),
        ("a.parquet", b"id,title", "Cannot read"),
        ("a.pdf", b"id,title", "Export a.pdf as CSV"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_names_its_fault(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / name)


def column_of(header, cells):
    frame = pd.DataFrame({"title": [f"T{n}" for n in range(len(cells))], header: cells})
    items, _ = read(frame)
    return items.schema.columns[0].kind, items.values[items.schema.columns[0].name]


@pytest.mark.parametrize(
    ("header", "cells", "kind", "values"),
    [
        ("Price", ["$1,299.00", "Free to Play", "unknown", "$5"], "number", [1299, 0, None, 5]),
        ("price", ["29.00元", "CNY 5", "USD 9.00", "7元"], "number", [29, 5, None, 7]),
        ("price", ["3", "Buy 1 get 1 free", "4"], "number", [3, None, 4]),
        ("weight", ["5 kg", "300 g", "2 kg"], "category", ["5 kg", "300 g", "2 kg"]),
        ("zip", ["01234", "99999"], "category", ["01234", "99999"]),
        (
            "printed",
            ["2006-5", "2010年3月2日", "2001.11.30"],
            "date",
            [date(2006, 5, 1), date(2010, 3, 2), date(2001, 11, 30)],
        ),
        ("released", ["43886", "43772"], "date", [date(2020, 2, 25), date(2019, 11, 3)]),
        ("price", ["１２．５０", "3"], "number", [12.5, 3]),
        ("vegan", ["Yes", "no", None], "boolean", [True, False, None]),
        ("path", ["Home > Lamps", "Garden"], "list", [("Home", "Lamps"), ("Garden",)]),
        ("author", ["Smith, Ann", "Smith, Bo"], "category", ["Smith, Ann", "Smith, Bo"]),
        (
            "summary",
            ["<p>R&amp;D</p><p>a < b</p><script>x</script>", "AT&T &copy=1"],
            "text",
            ["R&D\na < b", "AT&T &copy=1"],
        ),
        (
            "photo",
            ["https://x.example/a.jpg"] * 3 + ["javascript:alert(1)"],
            "url",
            ["https://x.example/a.jpg"] * 3 + [None],
        ),
    ],
)
def test_kinds_of_cell(header, cells, kind, values):
    assert column_of(header, cells) == (kind, values)


def test_every_row_is_an_item_or_is_counted(tmp_path):
    path = tmp_path / "items.csv"
    path.write_text("List\nid,name,price\n1,A,2\n\n1,B,3\n,C,4\nid,name,price\n2,,5\nTotal,,14\n")
    items, report = read(path)
    assert items.values["title"] == ["A", "2"]
    assert report.items + sum(report.left_out.values()) == 8 and len(report.left_out) == 6


def test_private_and_idle_columns_are_set_aside():
    private = [
        "Unit Cost",
        "grossMargin",
        "supplier_terms",
        "Internal notes",
        "进价",
        "Supply Price",
    ]
    public = ["Tasting notes", "Shipping cost", "Costume"]
    cells = {header: list("abcab") for header in (*private, *public, "updated_at")}
    frame = pd.DataFrame(
        {"sku": list("12345"), "name": list("ABCDE"), "shop": "x", "more": None} | cells
    )
    schema = read(frame)[0].schema
    assert (schema.hidden, [column.header for column in schema.columns]) == (private, public)
    assert schema.ignored == {"shop": "constant", "more": "empty", "updated_at": "bookkeeping"}
    changed = read(frame, show=["unit cost"], hide=["costume"])[0].schema
    assert "Costume" in changed.hidden and "unit_cost" in changed.by_name


def test_among_several_the_likeliest_is_taken_and_named():
    frame = pd.DataFrame(
        {
            "brand_id": ["7", "7"],
            "ean": ["1", "2"],
            "product_id": ["a", "b"],
            "brand_name": ["X", "Y"],
        }
        | {"Product Name": ["Lamp", "Desk"], "list_price": [9, 8], "sale_price": [5, None]}
    )
    items, report = read(frame)
    assert (items.schema.id, items.schema.title) == ("product_id", "Product Name")
    assert items.values[items.schema.with_role("price").name] == [5, 8]
    assert "'product_id' as the id" in " ".join(report.notes)


@pytest.mark.parametrize(
    "text",
    [
        "id,name,net_price,retail_price\n1,Lamp,9.87,20\n",
        "id,name,price,Notes,Notes\n1,Lamp,20,x,9.87\n",
        'id,name,price,extra\n1,Lamp,20,"{""cost"": 9.87}"\n',
        "Report:,Products,Store:,Main\nSKU,Name,Price,Cost\n1,Lamp,20,9.87\n",
    ],
)
def test_a_cost_stays_hidden_in_any_guise(tmp_path, text):
    (tmp_path / "items.csv").write_text(text)
    items, _ = read(tmp_path / "items.csv")
    assert "9.87" not in str(items.values)
    assert items.values[items.schema.with_role("price").name] == [20]


def test_json_as_an_api_gives_it(tmp_path):
    lamp = {"id": 1, "title": "Lamp", "variants": [{"price": "9.50"}, {"price": "12.00"}]}
    lamp["attributes"] = [{"name": "finish", "value": "matt"}]
    (tmp_path / "a.json").write_text(
        json.dumps({"data": {"products": [lamp]}, "meta": {"page": 1}})
    )
    values = read(tmp_path / "a.json")[0].values
    assert (values["id"], values["variants_price"], values["finish"]) == (["1"], [9.5], ["matt"])


def test_the_items_sheet_is_not_the_one_with_customers(tmp_path):
    with pd.ExcelWriter(tmp_path / "shop.xlsx") as book:
        pd.DataFrame({"customer name": list("ABC"), "sku": "1"}).to_excel(
            book, sheet_name="A", index=False
        )
        pd.DataFrame({"sku": ["1"], "name": ["Lamp"]}).to_excel(book, sheet_name="B", index=False)
    assert read(tmp_path / "shop.xlsx")[0].values["title"] == ["Lamp"]
