"""One made-up shop, saved in each platform's layout, reads back as the same catalog."""

import random
from typing import NamedTuple
from xml.sax.saxutils import escape

import pandas as pd
import pytest
from rechain.catalog import Report, Settings
from rechain.catalog.reading import read_items


class Variant(NamedTuple):
    sku: str
    size: str | None
    price: int
    left: int


class Product(NamedTuple):
    id: str
    title: str
    is_published: bool
    reduction: int
    variants: list[Variant]

    @property
    def text(self):
        return f"About the {self.title}."

    @property
    def varies(self):
        return self.variants[0].size is not None

    def sale(self, variant):
        return variant.price - self.reduction if self.reduction else None


def shop(seed, sizes):
    draw, products = random.Random(seed), []
    for number in range(101, 113):
        own = draw.sample(sizes, draw.randint(0, len(sizes))) or [None]
        variants = [
            Variant(f"P{number}{size or ''}", size, draw.randint(20, 90), draw.randint(0, 2))
            for size in own
        ]
        title = f"{draw.choice(['Oak', 'Café', 'Tom & Co', 'Big, Blue'])} No {number}"
        products.append(
            Product(f"P{number}", title, draw.random() < 0.8, draw.choice([0, 0, 5]), variants)
        )
    return products


def shopify(p):
    for place, v in enumerate(p.variants):
        head = {
            "Title": p.title,
            "Body (HTML)": f"<p>{p.text}</p>",
            "Status": ["draft", "active"][p.is_published],
            "Option1 Name": "Size" if p.varies else "Title",
        }
        yield (
            {"Handle": p.id}
            | ({} if place else head)
            | {
                "Option1 Value": v.size or "Default Title",
                "Variant Inventory Tracker": "shopify",
                "Variant Inventory Qty": v.left,
                "Variant Price": p.sale(v) or v.price,
                "Variant Compare At Price": p.sale(v) and v.price,
                "Cost per item": 7.77,
            }
        )
    yield {"Handle": p.id, "Image Src": "https://x.example/2.jpg"}


def woocommerce(p):
    def own(v):
        return {"In stock?": int(v.left > 0), "Sale price": p.sale(v), "Regular price": v.price}

    head = {
        "Type": "simple",
        "SKU": p.id,
        "Name": p.title,
        "Published": 1 if p.is_published else -1,
        "Description": p.text,
    }
    if not p.varies:
        yield head | own(p.variants[0])
        return
    yield head | {"Type": "variable", "Attribute 1 name": "Size", "Attribute 1 value(s)": "S, M, L"}
    for v in p.variants:
        yield {
            "Type": "variation",
            "SKU": v.sku,
            "Parent": p.id,
            "Attribute 1 name": "Size",
            "Attribute 1 value(s)": v.size,
        } | own(v)


def feed(p):
    last = 2999 if p.reduction else 2002
    for v in p.variants:
        yield {
            "id": v.sku,
            "item_group_id": p.id if p.varies else None,
            "title": p.title + f" - {v.size}" * (len(p.variants) > 1),
            "description": p.text,
            "price": f"{v.price} EUR",
            "sale_price": f"{p.sale(v) or 1} EUR",
            "sale_price_effective_date": f"2001-01-01T00:00Z/{last}-01-01T00:00Z",
            "availability": "in stock" if v.left else "out of stock",
            "status": "active" if p.is_published else "archived",
            "size": v.size,
            "custom_label_0": "7.77",
        }


def magento(p):
    def own(v):
        return {
            "product_type": "simple",
            "price": v.price,
            "special_price": p.sale(v),
            "qty": v.left,
            "is_in_stock": int(v.left > 0),
            "additional_attributes": "cost=7.77,has_options=0",
        }

    head = {
        "sku": p.id,
        "store_view_code": None,
        "name": p.title,
        "description": p.text,
        "product_online": 1 if p.is_published else 2,
        "visibility": "Catalog, Search",
    }
    for v in p.variants if p.varies else ():
        yield {
            "sku": v.sku,
            "name": v.sku,
            "product_online": 1,
            "visibility": "Not Visible Individually",
        } | own(v)
    listed = "|".join(f"sku={v.sku},size={v.size}" for v in p.variants)
    yield head | (
        {
            "product_type": "configurable",
            "qty": 0,
            "is_in_stock": 1,
            "configurable_variations": listed,
        }
        if p.varies
        else own(p.variants[0])
    )
    yield {"sku": p.id, "store_view_code": "de", "name": "Anders"}


def bigcommerce(p):
    def own(v):
        return {
            "Price": v.price,
            "Sale Price": p.sale(v) or 0,
            "Current Stock": v.left,
            "Cost Price": 7.77,
        }

    yield {
        "Item": "Product",
        "ID": p.id,
        "Name": p.title,
        "Description": p.text,
        "Is Visible": p.is_published,
        "Inventory Tracking": "variant" if p.varies else "product",
    } | own(p.variants[0])
    for place, v in enumerate(p.variants if p.varies else ()):
        yield {
            "Item": "Variant",
            "ID": place,
            "SKU": v.sku,
            "Options": f"Type=Rectangle|Name=Size|Value={v.size}",
        } | own(v)
    yield {"Item": "Image", "ID": 1}


def squarespace(p):
    for place, v in enumerate(p.variants):
        head = {
            "Product ID [Non Editable]": p.id,
            "Title": p.title,
            "Description": p.text,
            "Visible": ["No", "Yes"][p.is_published],
        }
        yield ({} if place else head) | {
            "SKU": v.sku,
            "Option Name 1": v.size and "Size",
            "Option Value 1": v.size,
            "Price": v.price,
            "Sale Price": p.sale(v) or 3,
            "On Sale": "Yes" if p.reduction else "No",
            "Stock": v.left,
        }


def wix(p):
    first = p.variants[0]
    yield {
        "handleId": p.id,
        "fieldType": "Product",
        "name": p.title,
        "description": p.text,
        "price": first.price,
        "visible": p.is_published,
        "discountMode": "AMOUNT",
        "discountValue": p.reduction,
        "inventory": "InStock" if first.left else "OutOfStock",
        "cost": 7.77,
        "productOptionName1": first.size and "Size",
        "productOptionDescription1": first.size and "S;M;L",
    }
    for v in p.variants if p.varies else ():
        yield {
            "handleId": p.id,
            "fieldType": "Variant",
            "surcharge": v.price - first.price,
            "inventory": v.left,
            "productOptionDescription1": v.size,
        }


def prestashop(p):
    (v,) = p.variants
    yield {
        "Product ID": p.id,
        "Active (0/1)": int(p.is_published),
        "Name *": p.title,
        "Price tax included": v.price,
        "Wholesale price": 7.77,
        "Discount amount": p.reduction,
        "Quantity": v.left,
        "Description": p.text,
    }


def save(rows, path):
    frame = pd.DataFrame(rows, dtype=object)
    if path.suffix == ".xml":
        cells = (
            "".join(f"<g:{n}>{escape(str(v))}</g:{n}>" for n, v in row.items() if v) for row in rows
        )
        items = "".join(f"<item>{own}</item>" for own in cells)
        path.write_text(
            f'<rss xmlns:g="http://base.google.com/ns/1.0"><channel>{items}</channel></rss>'
        )
    elif path.suffix == ".xlsx":
        frame.to_excel(path, index=False)
    else:
        frame.to_csv(path, index=False, sep={".csv": ",", ".tsv": "\t", ".txt": ";"}[path.suffix])


LAYOUTS = [shopify, woocommerce, feed, magento, bigcommerce, squarespace, wix, prestashop]
CASES = [(own, kind) for own in LAYOUTS for kind in ("csv", "txt", "xlsx")] + [
    (feed, "tsv"),
    (feed, "xml"),
]


@pytest.mark.parametrize(("layout", "kind"), CASES)
@pytest.mark.parametrize("seed", range(3))
def test_a_shop_reads_back_the_same(layout, kind, seed, tmp_path):
    # PrestaShop's product file has no variants.
    products = shop(seed, [] if layout is prestashop else ["S", "M", "L"])
    save([row for own in products for row in layout(own)], path := tmp_path / f"export.{kind}")
    items = read_items(path, Settings(), Report())
    assert items.values["id"] == [own.id for own in products] and "7.77" not in str(items.values)
    offers = items.variants
    assert set(items.schema.by_name) <= {
        "description",
        "image",
        "price",
        "regular_price",
        "on_sale",
        "size",
    }
    found = zip(
        *(
            offers.get(name, [None] * 99)
            for name in ("title", "description", "size", "price", "regular_price")
        ),
        strict=False,
    )
    assert list(found) == [
        (p.title, p.text, v.size and (v.size,), p.sale(v) or v.price, p.sale(v) and v.price)
        for p in products
        for v in p.variants
        if p.is_published and v.left
    ]
