"""Small exports that are easy to misread, each with the right result."""

import gzip
import shutil
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest
from rechain.catalog import Report, Settings
from rechain.catalog.reading import read_events, read_items
from rechain.errors import CatalogError, InputError
from rechain.recommenders import Engine, build_catalog

EXPORTS = Path(__file__).parent / "exports"
ORDERS = EXPORTS / "orders-refunded-are-likes/orders.csv"
OFFERS = {
    "bigcommerce-variant-rows/products.csv": {"Waffle Towel": 22, "Cork Mat": 9},
    "etsy-blank-sku/EtsyListingsDownload.csv": {
        "Blue Mug": 20,
        "Red Mug": 21,
        "Tall Vase": 40,
        "Bud Vase": 18,
        "Soap Dish": 12,
        "Large Bowl": 55,
    },
    "feed-expired-sale/feed.tsv": {"Field Boot": 120, "Camp Sock": 9},
    "magento-called-woocommerce/catalog_product.csv": {
        "Jump Rope": 12,
        "Yoga Mat": 30,
        "Home Set": None,
    },
    "magento-status-and-cost/catalog_product.csv": {"Jump Rope": 12, "Run Top": 25},
    "sale-price-not-on-sale/products.csv": {"Oak Board": 80, "Linen Apron": 30, "Steel Whisk": 12},
    "squarespace-variant-rows/products.csv": {"Moss Hoodie": 60},
    "wix-export/v1.csv": {"Wool Scarf": 30, "Silk Tie": 30},
    "wix-export/v3.csv": {"Wool Scarf": 40, "Silk Tie": 30},
    "woo-translated-simple/de.csv": {"Kerze Honig": 7.5},
    "woo-translated-simple/fr.csv": {"Bougie miel": 7.5, "Savon menthe": 4.5},
    "woo-translated-simple/ru.csv": {"Свеча медовая": 900, "Мыло мятное": 450},
    "xml-feed/feed.xml": {"Brass Bell": 15, "Front Lamp": 30},
    "xml-feed/feed.txt": {"Brass Bell": 15, "Front Lamp": 30},
}


def read(source, stock=None, **settings):
    report = Report()
    items = read_items(EXPORTS / source, Settings(**settings), report, stock)
    rows = (
        dict(zip(items.values, row, strict=True))
        for row in zip(*items.values.values(), strict=True)
    )
    return [row for row in rows if row["_status"] == "offered"], items, report


def prices(source, **options):
    return {row["title"]: row.get("price") for row in read(source, **options)[0]}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="items.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", OFFERS)
def test_the_right_products_are_offered_at_the_right_price(name):
    assert prices(name) == OFFERS[name]


@pytest.mark.parametrize("name", [name for name in OFFERS if "xml" not in name])
def test_a_spreadsheet_may_save_it_again_and_no_column_vanishes(name, tmp_path):
    path, separator = EXPORTS / name, "\t" if name.endswith("tsv") else ","
    frame = pd.read_csv(path, sep=separator)
    frame.to_excel(tmp_path / "again.xlsx", index=False)
    frame.to_csv(
        tmp_path / "again.csv",
        index=False,
        sep=";",
        decimal=",",
        encoding="utf-8-sig",
        lineterminator="\r\n",
    )
    assert prices(tmp_path / "again.xlsx") == prices(tmp_path / "again.csv") == OFFERS[name]
    schema = read(name)[1].schema
    known = {schema.id, schema.title, *schema.used, *schema.hidden, *schema.ignored}
    assert set(frame.columns) <= known | {column.header for column in schema.columns}


def test_fields_options_and_ids():
    def column(source, name):
        return [row[name] for row in read(source)[0]]

    colours = "shopify-colour-metafield/products.csv"
    assert column(colours, "color") == [("black", "silver"), ("purple",), ("black",), ("gold",)]
    assert column(colours, "material")[1] == ("steel", "plastic")
    assert column("sparse-column-dropped/products.csv", "allergen_warning")[1] == "Peanuts"
    assert column("squarespace-variant-rows/products.csv", "size") == [("S", "M", "L")]
    assert column("sale-price-not-on-sale/products.csv", "regular_price") == [None, 45, None]
    assert len(column("letterboxd-remake/ratings.csv", "id")) == 4
    assert len(column("wix-export/v1-same-name.csv", "id")) == 3
    assert "3.17" not in str(read("magento-status-and-cost/catalog_product.csv")[1].values)


def test_a_feeds_group_has_its_own_title_and_the_link_of_a_variant_in_stock(saved):
    feed = "id,item_group_id,title,price,availability,color,link\n"
    feed += "2,1,Acme Red Shirt,20,out of stock,Red,https://x.example/red\n"
    feed += "3,1,Acme Blue/White Shirt,21,in stock,Blue/White,https://x.example/blue\n"
    shirt, sticker = read(saved(feed + "1,,Sticker,2,in stock,,\n"))[0]
    assert (shirt["title"], shirt["price"], sticker["price"]) == ("Acme Shirt", 21, 2)
    assert (shirt["color"], shirt["url"]) == (("Blue", "White"), "https://x.example/blue")


def test_a_hidden_attribute_and_a_variation_without_a_price_are_left_out(saved):
    export = "ID,Type,Name,Regular price,Parent,Attribute 1 name,Attribute 1 value(s),"
    export += "Attribute 2 name,Attribute 2 value(s),Attribute 2 visible\n"
    export += "1,variable,Tee,,,Size,S,Source,Depot,0\n"
    (row,), *_ = read(
        saved(export + "2,variation,,5,id:1,Size,S,,,\n3,variation,,,id:1,Size,M,,,\n")
    )
    assert row["size"] == ("S",) and "Depot" not in str(row)


def test_a_total_under_a_shops_export_is_no_product(saved):
    export = (EXPORTS / "wix-export/v1.csv").read_text() + "Total,,,,,,70\nChecked by Ann\n"
    assert prices(saved(export)) == OFFERS["wix-export/v1.csv"]


def test_an_option_called_type_leaves_the_type_column(saved):
    export = (
        "Handle,Title,Type,Option1 Name,Option1 Value,Variant Price\na,Tube,Parts,Type,Presta,5\n"
    )
    (row,), *_ = read(saved(export))
    assert (row["type"], row["type_option"]) == ("Parts", ("Presta",))


def test_stock_that_is_tracked_but_not_given_is_noted_and_can_be_added(saved):
    name = "shopify-no-stock-column/products.csv"
    assert "--stock" in read(name)[2].notes[-1]
    by_row = "Handle,Option1 Value,Location,Available (not editable)\nbell,Default Title,A,0\n"
    by_row += "bell,Default Title,B,2\nframe,Default Title,A,not stocked\n"
    by_column = "Handle,Option1 Value,SKU,Leeds,York\nbell,,1,0,2\nframe,,2,0,0\n"
    for stock in (by_row, by_column):
        assert prices(name, stock=saved(stock)) == {"Brass Bell": 15}


@pytest.mark.parametrize(
    ("columns", "cells", "offered"),
    [
        ("price,sale price,sale ends", "10,5,2020-01-31", {"A": 10}),
        ("price,sale price,on sale", "10,5,no", {"A": 10}),
        ("price,discount %", "10,25", {"A": 7.5}),
        ("price,old price,discount %", "10,20,50", {"A": 10}),
        ("price per kg,price", "40,10", {"A": 10}),
        ("price per kg", "40", {"A": None}),
        ("price,price per kg,discount_pct", "10,40,0.2", {"A": 8}),
        ("price,discount type,discount amount", "50,percent,20", {"A": 40}),
        ("price,sale price,valid until", "10,5,2020-01-31", {"A": 10}),
        ("price,image_link,availability,stock", "10,,in stock,0", {}),
        ("price,order,billing period,parent category,draft", "10,1,monthly,Beer,yes", {"A": 10}),
        ("price,Visibility in catalogue", "10,hidden", {}),
        ("price,statut", "10,Brouillon", {}),
        ("price,status", "10,incomplete", {}),
        ("price,is_disabled", "10,true", {}),
        ("price,Verfügbarkeit", "10,ausverkauft", {}),
    ],
)
def test_prices_and_availability_in_an_ordinary_table(saved, columns, cells, offered):
    assert prices(saved(f"id,title,{columns}\n1,A,{cells}\n")) == offered


def test_the_currency_is_the_files_or_the_owners(saved):
    def unit(text, **settings):
        return read(saved(text), **settings)[1].schema.with_role("price").unit

    assert unit("id,title,price,currency\n1,A,3,GBP\n") == "£"
    assert unit("id,title,Price (EUR)\n1,A,3\n") == "€"
    assert unit("id,title,price\n1,A,3\n", currency="chf") == "CHF"
    with pytest.raises(InputError, match="prices are in €"):
        unit("id,title,price\n1,A,3 €\n", currency="USD")


def test_private_data_is_hidden_but_a_venues_own_address_is_not(saved):
    table = "id,title,address,phone,specs,custom_label_0,Customer Email,colour\n"
    table += '1,A,1 High St,555 0101,"size=S,cost=3",low margin,a@x.example,Black/White/Red\n'
    (row,), items, _ = read(saved(table))
    assert items.schema.hidden == ["specs", "custom_label_0", "Customer Email"]
    assert (row["address"], row["colour"]) == ("1 High St", ("Black", "White", "Red"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ORDERS.read_text(), "--events"),
        ("order_id,name,email,product\n1,Ann,a@x.example,Mug\n", "--events"),
        ("kind,name,sku\nproduct,Tee,T\nvariant,,T-S\n", "marks rows as 'variant'"),
        ("name,size,price\nTee,S,5\n,M,5\n,L,5\n", "have 'size' and no 'name'"),
        ("id,name,size\n1,Tee,S\n1,Tee,M\n", "differ in 'size'"),
        ("<?xml version='1.0'?><shop><a>1</a></shop>", "no RSS or Atom feed"),
        ("<!DOCTYPE x [<!ENTITY a 'b'>]><rss/>", "defines entities"),
    ],
)
def test_what_would_build_into_junk_is_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(text, "export.txt"))


def test_an_owner_can_describe_a_layout(saved, tmp_path):
    export = saved(
        "Model,Name,Size,Cost,Gross,Left,State\n"
        "1,Tee,S,2,5,0,on\n1,Tee,M,2,6,3,on\n2,Cap,M,1,4,9,off\n"
    )
    layout = '[platform]\nid = "Model"\ntitle = "Name"\noptions = "Size"\nprice = "Gross"\n'
    settings = saved(layout + 'quantity = "Left"\nunpublished = { State = ["off"] }\n', "own.toml")
    build_catalog(export, out=tmp_path / "built", settings=settings)
    build_catalog(export, out=tmp_path / "again", settings=tmp_path / "built/settings.toml")
    catalog = Engine.open(tmp_path / "again").catalog
    assert catalog.fetch(catalog.offered) == [
        {"id": "1", "title": "Tee", "price": 6, "size": ["M"]}
    ]
    with pytest.raises(InputError, match="`price` under"):
        build_catalog(
            export, out=tmp_path / "x", settings=saved(layout.replace("Gross", "Net"), "bad.toml")
        )


def likes(products, events, **settings):
    found = read_events(events, items := read(products, **settings)[1], Report())
    pairs = zip(found.users[found.liked], found.rows[found.liked], strict=True)
    return [(user, items.values["title"][row]) for user, row in pairs]


def test_orders_that_did_not_stand_are_no_likes_and_guests_are_not_one_user(saved):
    shop = "orders-refunded-are-likes/products.csv"
    assert likes(shop, ORDERS) == [("ann@example.com", own) for own in ("Brass Bell", "Front Lamp")]
    retail = "InvoiceNo,StockCode,Quantity,CustomerID\n"
    retail += "1,BE-1,6,17850.0\nC2,LA-1,-1,17850.0\n3,LO-1,1,0\n"
    assert likes(shop, saved(retail)) == [("17850", "Brass Bell")]
    assert likes(shop, saved("user,item,reaction\n0,bell,like\n0,lamp,dislike\n")) == [
        ("0", "Brass Bell")
    ]
    by_name = EXPORTS / "woo-orders-by-name"
    assert len(likes(by_name / "products.csv", by_name / "orders.csv", event_item="Item Name")) == 3


def test_blank_lines_take_no_memory_each(tmp_path):
    (tmp_path / "items.csv.gz").write_bytes(gzip.compress(b"id,title\n1,A\n" + b"\n" * 10**6))
    tracemalloc.start()
    try:
        assert prices(tmp_path / "items.csv.gz") == {"A": None}
        assert tracemalloc.get_traced_memory()[1] < 20 * 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("swapped", [False, True])
def test_a_missing_or_swapped_file_is_damage(film_folder, shop, tmp_path, swapped):
    data = next(shutil.copytree(film_folder, tmp_path / "copy").glob("data-*"))
    if swapped:
        shutil.copy(shop.catalog.data / "popularity.npy", data)
    else:
        (data / "itemcf.shape.npy").unlink()
    with pytest.raises(CatalogError, match="damaged"):
        Engine.open(tmp_path / "copy")


def test_a_ranking_report_names_its_protocol(rechain, saved):
    events = saved(
        "user,item\n" + "".join(f"u{n // 3},{own}\n" for n, own in enumerate("ABCACDACB")), "e.csv"
    )
    items = saved("id,title\n" + "".join(f"{own},Thing {own}\n" for own in "ABCDEF"))
    _, report, _ = rechain("eval", "rank", items, "--events", events)
    assert "last like is held out" in report and "all items" in report and "± 0.0000" not in report
