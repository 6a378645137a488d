"""What a column's header says about its purpose."""

import re

from ..words import header_words, sql_name


class Meaning:
    """A pattern over a header's words, which are joined by single spaces."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    def __call__(self, header: str) -> bool:
        spellings = (" ".join(header_words(header)), sql_name(header).replace("_", " "))
        return any(self._pattern.search(spelling) for spelling in spellings)


_THING = r"(item|product|movie|film|game|app|book|wine|track|song|article|course|recipe|listing)"
_PERSON = r"(user|customer|client|shopper|member|buyer|visitor|reviewer|account|session|kunden?)"

OWN_ID = Meaning(rf"^({_THING} ?)?(id|编号)$")
ID = Meaning(
    r"\b(id|ids|sku|asin|isbn\d*|upc|ean|gtin|uuid|guid|barcode|slug|handle|mpn|ref)$"
    rf"|^({_THING}|imdb|tmdb|region|winery|brand|category|rating|order) ?(id|no|number|code|key)$"
    r"|^(code|key|no|artikel ?(nummer|nr)|r[eé]f[eé]rence)$|编号|货号"
)
SKU = Meaning(r"\bsku$")
OWN_TITLE = Meaning(
    rf"^({_THING} ?)?(title|name)$|^(titel|titre|t[ií]tulo|nombre|nom|书名|名称|标题)$"
)
TITLE = Meaning(
    rf"(title|name)$|^{_THING}$|^(bezeichnung|d[eé]signation|artikel$|produkt$|label)|名称|品名|片名"
)
OTHER_TITLE = Meaning(
    r"^(original|alt\w*|english|other|local) ?(title|name)s?$|^(aka|alias(es)?|原名)$"
)
PRICE = Meaning(
    r"price|preis\b|prijs\b|^retail$|\b(prix|precio|pre[cç]o|prezzo|msrp|цена)\b|价格|定价|售价|单价"
)
FORMER_PRICE = Meaning(r"\b(compare|was|old|original|list|regular|msrp|rrp)\b")
SELLING_PRICE = Meaning(r"retail|selling|\b(sales?|current|final) price|verkauf|售价")
EARLIER_PRICE = Meaning(
    r"^(compare( ?at)?|was|old|original|regular) ?price$|^(alter preis|ancien prix)$"
)
_BY_MEASURE = r"kilo|\b(per ?)?(kg|lb|oz|100 ?(g|ml)|lit(er|re))\b|grundpreis"
BY_MEASURE = Meaning(_BY_MEASURE)
SIDE_PRICE = Meaning(rf"shipping|delivery|\b(per|pro|par|por)\b|\btax\b|{_BY_MEASURE}")
SALE_PRICE = Meaning(
    r"^(sale|discount(ed)?|special|offer|promo\w*|reduced) ?price$|^(angebots|aktions|sonder)preis$"
    r"|^(prix|precio|pre[cç]o|prezzo) (promo\w*|rebajado|(de |in )?off?erta|soldé|scontato)$"
)
DISCOUNT = Meaning(r"^(discount|rabatt|remise|descuento|sconto)( ?(percent\w*|pct|rate|amount))?$")
DISCOUNT_TYPE = Meaning(r"^discount ?(type|mode|kind|unit)$")
REDUCED_PRICE = Meaning(r"\b(final|current|net|reduced|after)\b")
ON_SALE = Meaning(r"^(is )?(on ?sale|sale( (active|enabled|on))?)$")
_SALE = r"(sale|special|discount|promo\w*|offer|valid|aktion\w*|angebot\w*|gültig|oferta)\b"
SALE_STARTS = Meaning(rf"{_SALE}.*\b(starts?|from|begins?|von|ab|début|desde)\b")
SALE_ENDS = Meaning(rf"{_SALE}.*\b(ends?|to|until|expir\w+|bis|ende|fin|hasta)\b")
SALE_DATES = Meaning(r"^sale price effective date$")
CURRENCY = Meaning(r"^(price )?(currency( ?code)?|währung|devise|moneda|valuta)$")
YEAR = Meaning(r"^((release|pub\w*) ?)?(year|jahr|ann[eé]e|a[nñ]o|年份)$")
DATE = Meaning(
    r"date|time ?stamp|\b(released?|published|time|datum|fecha|ts|when|day)\b| at$|日期|时间"
)
IMAGE = Meaning(r"image|\bimg|photo|picture|thumb|poster|cover|\bbild|图")
LINK = Meaning(rf"^(({_THING}|store|shop|page|web) ?)?(url|link|permalink|website|page|链接)$")
PROSE = Meaning(
    r"descri|summary|synopsis|overview|\b(body|plot|about|details|review)\b|subtitle|简介"
)
MANY = Meaning(r"\b(tags?|genres?|categories|keywords|labels|colou?rs|sizes|features|cast)\b|标签")
BLENDED = Meaning(r"\b(colou?rs?|materials?|fabrics?|farben?|couleurs?)\b")
MAKER = Meaning(
    r"brand|vendor|maker|manufacturer|author|publisher|developer|studio|director|artist|winery"
    r"|translator|\b(cast|actors?|stars|series|marke)\b|作者|品牌|出版社"
)
VOTES = Meaning(
    r"^(votes|popularity|(num|n|total) ?(of )?(votes|reviews|ratings))$"
    r"|(vote|review|rating)s? ?count$"
)
IN_STOCK = Meaning(
    r"^(is )?(in ?stock|available|availability|stock ?(status|level|qty|quantity)?|库存)$"
    r"|^inventory( (qty|quantity|count|level))?$|^(qty|quantity)( (on hand|available|in stock))?$"
    r"|^(on hand|(lager)?bestand|vorrätig|lieferbar|verfügbar(keit)?|lager|en stock|existencias)$"
    r"|^(disponib\w+|voorraad|op voorraad|estoque|giacenza|(в )?наличи[ие])$"
)
OUT_OF_STOCK = Meaning(r"^(is )?(sold ?out|out of stock|discontinued)$")
PUBLISHED = Meaning(
    r"^((is|product|item|listing|post|publish\w*) ?)?(published|active|visible|enabled|status)$"
    r"|^(visibility|sichtbar|visibili)|^(veröffentlicht|aktiv|publié|acti[fv]o?|statut|publicado)$"
    r"|^(estado|pubblicato|attivo|stato|ativo|gepubliceerd|actief|опубликован\w*|статус|状态|上架)$"
)
WITHHELD = Meaning(
    r"^(is )?(hidden|disabled|archived|deleted|inactive|incomplete|unpublished)$|^is draft$"
)
OF_A_VARIANT = Meaning(
    r"^(variant|variation|option ?\d*( value)?\b)|^(colou?r|size|farbe|größe|taille|couleur|talla)$"
)
OF_AN_ORDER = Meaning(
    r"^(order|invoice) ?(id|no|number|status|date|total)$|^line ?item|^(financial|payment) status$"
    r"|^paid at$|^bestell(nummer|datum|status)|^(numéro de )?commande$|订单号"
)
_CONTACT = r"(name|mail|phone|address|street|city|zip|postcode|company|telefon|straße|strasse)"
CONTACT = Meaning(rf"(?<!\w)(e ?)?(?!name){_CONTACT}")
OF_A_CUSTOMER = Meaning(
    rf"billing.*{_CONTACT}|{_CONTACT}.*billing"
    r"|^(customer|buyer|recipient|kunden?) ?(first |last |full )?"
    r"(name|e ?mail|phone|address|note)"
    r"|^(shipping|ship|delivery)( to)? (first |last )?(name|street|address\w*|phone|zip|postcode)"
)
PRIVATE = Meaning(
    r"(?<!shipping )(?<!delivery )(?<!mana )\bcosts?\b|(unit|item|landed|last|std|avg)cost"
    r"|^cost(price|per)|\bcogs\b|margin|^g[mp]$|mark ?up|profit|supplier|wholesale|commission"
    r"|confidential|\bprivate\b(?! (label|pool|bath|garden|parking))|^internal(note|comment)"
    r"|\binterna?l?e?\b(?! (storage|memory|diameter|width|height|length|depth|dimensions))"
    r"|\b(purchase|purchasing|buy|buying|trade|dealer|supply|factory|b2b|distributor|reseller)"
    r" ?(price|rate|note)|price paid"
    r"|\b(vendor|payment) (terms|price|discount|contact|e ?mail|notes?)"
    r"|\b(admin|staff|buyer|warehouse|office|manager) (notes?|comments?|only)"
    r"|^(notes?|comments?|memo|remarks?|bemerkung|notiz)( \d+)?$"
    r"|einkauf|^ek\b|lieferant|\bmarge\b|\b(cost[eo]|custo|coût|cout)\b|achat|revient|fournisseur"
    r"|custom (label|number)|(adwords|ads) (label|grouping)|auto pricing min"
    r"|proveedor|de compra|inkoop|成本|进价|进货|采购|批发|毛利|利润|供应商|内部|备注|原価|仕入"
)
BOOKKEEPING = Meaning(
    r"\b(created|updated|modified)\b(?! by)|\bmeta (title|description|keywords)"
    r"|\b(crawl\w*|scrap\w*|imported|synced|seo|unnamed|checksum|etag)\b"
    r"|^(index|row( number)?|column \d+)$"
)

USER = Meaning(rf"{_PERSON}|^(uid|e ?mail|usuario)|用户")
USER_ITSELF = Meaning(rf"^{_PERSON}$|(id|e ?mail|name|number)$|^e ?mail")
ITEM = Meaning(rf"^{_THING} ?(id|sku|code)?$")
RATING = Meaning(r"rating|\b(stars?|score|overall|liked?|recommended|bewertung)\b|评分|^r$")
ACTION = Meaning(
    r"^(event|action|interaction|behaviou?r|reaction|feedback|vote|transaction)( type| name)?$"
    r"|^type$"
    r"|^((order|financial|payment|line|item|fulfillment|bestell) ?)?(status|statut|estado)$"
    r"|^order state$"
)
UNDONE = Meaning(r"^(is )?(cancell?ed|refunded|returned|voided|disliked?)( at| on| date)?$")
QUANTITY = Meaning(r"^((line ?item|item|order) )?(quantity|qty|menge)( refund| ordered)?$")
ORDER = Meaning(r"^(order|invoice) ?(id|no|number)?$")
OF_THE_WHOLE_ORDER = Meaning(r"^((order|financial|payment) )?status$|^cancell?ed (at|on)$")
E_MAIL = Meaning(r"e ?mail")
AMOUNT = Meaning(
    r"\b(hours|minutes|play ?time|plays|count|quantity|qty|amount|total|price|weight)\b"
)


def is_familiar(header: str) -> bool:
    return len(header) < 30 and any(
        meaning(header) for meaning in (ID, OWN_TITLE, PRICE, USER, RATING, MANY, PROSE, YEAR)
    )
