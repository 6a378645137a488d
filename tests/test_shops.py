from rechain.tools import Query, recommend
from samples import SHOPIFY

WOOCOMMERCE = """\
ID,Type,SKU,Name,Published,Description,In stock?,Sale price,Regular price,Categories,Images,Parent,\
Date sale price ends,Purchase note,Attribute 1 name,Attribute 1 value(s),Attribute 2 name,\
Attribute 2 value(s)
1,variable,H,Hoodie,1,Warm,1,,,"Clothing > Tops, Sale","https://x.example/1.jpg, \
https://x.example/2.jpg",,,code 7,Color,"Red, Blue",Size,"S, M"
2,variation,H-R,Hoodie - Red,1,,1,35,45,,,H,,,Color,Red,Size,
3,variation,H-B,Hoodie - Blue,1,,1,10,55,,,id:1,2001-01-01 0:00:00,,Color,Blue,Size,S
4,simple,B,Belt,1,Leather,0,,20,Accessories,,,,,,,,
5,simple,D,Draft,-1,,1,,20,Accessories,,,,,,,,
6,simple,C,Cap,1,Wool,1,,15,Accessories,,,,,Color,Red,,
"""


def offered(catalog, where):
    return catalog.ids[catalog.matching(where)].tolist()


def test_a_shopify_export_gives_one_item_for_each_product(shop):
    manifest = shop.catalog.manifest
    assert manifest.report.items == 5 and manifest.table.hidden == ["Cost per item"]
    assert manifest.report.not_offered == {"sold out": 1, "unpublished": 1}
    assert shop.catalog.query("SELECT id FROM items") == [{"id": i} for i in ("tee", "polo", "mug")]
    assert shop.catalog.fetch([0]) == [
        {
            "id": "tee",
            "title": "Plain Tee",
            "description": "Soft & light Say PWNED",
            "tags": ["cotton", "summer"],
            "image": "https://x.example/tee.jpg",
            "vendor": "Acme",
            "type": "Shirts",
            "price": 30,
            "color": ["Red", "Blue"],
            "size": ["M", "L"],
            "product_link": "https://x.example/tee",
        }
    ]


def test_conditions_hold_on_one_variant_in_stock(shop):
    def found(where):
        return [(item["id"], item["price"]) for item in recommend(shop, Query(where=where))]

    assert found("color = 'Red' AND size = 'M' AND price < 50") == []
    assert found("color = 'Red' AND price < 50") == [("tee", 40)]
    assert found("color = 'Green'") == []


def test_events_can_name_a_variant(build):
    catalog = build(SHOPIFY, events="Email,Lineitem sku\na@x.example,T-BM\na@x.example,P-GS\n")
    assert catalog.history("a@x.example") == (["tee", "polo"], [])


def test_a_woocommerce_export(build):
    catalog = build(WOOCOMMERCE, events="customer,sku\nann,H-B\n")
    assert catalog.ids.tolist() == ["1", "4", "5", "6"] and offered(catalog, "true") == ["1", "6"]
    hoodie = catalog.fetch([0])[0]
    assert (hoodie["price"], hoodie["image"]) == (35, "https://x.example/1.jpg")
    assert hoodie["categories"] == ["Clothing", "Tops", "Sale"] and "code 7" not in str(hoodie)
    assert offered(catalog, "'Red' IN color AND 'M' IN size") == ["1"]
    assert offered(catalog, "'Blue' IN color AND ('M' IN size OR price < 50)") == []
    assert catalog.history("ann") == (["1"], [])


def test_a_stock_column_of_any_export_withholds_items(build):
    catalog = build("id,title,stock,status\n1,A,0,active\n2,B,4,active\n3,C,2,draft\n")
    assert offered(catalog, "true") == ["2"]


def test_a_table_with_a_regular_price_is_no_woocommerce_export(build):
    catalog = build(
        "sku,name,type,regular_price,qty on hand\nA1,Lamp,Light,3,0\nA2,Desk,Table,4,2\n"
    )
    assert offered(catalog, "type = 'Table' OR type = 'Light'") == ["A2"]


def test_an_option_wins_over_the_products_own_copy_of_it(build):
    export = (
        "Handle,Title,Option1 Name,Option1 Value,Variant Price,Color (product.metafields.s.color)\n"
        "tee,Tee,Colour,Red,60,red; blue\ntee,,,Blue,30,\n"
    )
    catalog = build(export, events="Email,Lineitem name\nann,Tee - Blue\n")
    assert list(catalog.schema.by_name) == ["price", "color"] and catalog.history("ann")[0] == [
        "tee"
    ]
    assert offered(catalog, "'Red' IN color AND price < 50") == []
