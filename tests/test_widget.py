"""The widget on the example storefront, which is of another origin, in headless Chromium."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from samples import EXAMPLE_SHOP
from scripted import ScriptedModel
from serving import served
from test_page import answered, browser, last_titles, pytestmark, type_in  # noqa: F401
from test_server import OWNER

JACKETS, TENTS = 'want type = "Jackets"', 'new\nwant type = "Tents"'
PHONE, DESKTOP = {"width": 390, "height": 780}, {"width": 1280, "height": 800}
# As a browser does that blocks third-party storage.
NO_STORAGE_IN_FRAMES = """
if (window !== top) for (const name of ["localStorage", "sessionStorage"])
  Object.defineProperty(window, name, { get() { throw new DOMException("", "SecurityError"); } });
"""


class Storefront(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path.endswith(".svg"):
            return super().do_GET()
        page = (EXAMPLE_SHOP / "site/index.html").read_text(encoding="utf-8")
        page = page.replace("http://localhost:8000", self.server.chat)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(page.replace("<main>", '<main style="height: 3000px">').encode())
        return None

    def log_message(self, *_):
        pass


class SlowModel(ScriptedModel):
    """It reads no message until it is let go."""

    reached: threading.Event
    let_go: threading.Event

    def _call(self, messages, *others, **more):
        self.reached.set()
        self.let_go.wait(30)
        return JACKETS if messages[0].text.startswith("Write each") else super()._call(messages)


@pytest.fixture
def storefront(browser, northfell):  # noqa: F811
    @contextmanager
    def opened(model, size=DESKTOP):
        model = ScriptedModel(script={"planner": model}) if isinstance(model, list) else model
        site = ThreadingHTTPServer(
            ("127.0.0.1", 0), partial(Storefront, directory=EXAMPLE_SHOP / "site")
        )
        origin, errors = f"http://localhost:{site.server_port}", []
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        with (
            site,
            served(northfell, model, origins=(origin,), token="owner-secret") as client,
            browser.new_context(viewport=size, has_touch=size is PHONE) as context,
        ):
            site.chat = str(client.base_url)
            context.add_init_script(NO_STORAGE_IN_FRAMES)
            context.route(
                "**/*.svg",
                lambda route: route.fulfill(
                    path=EXAMPLE_SHOP / "site/pictures" / route.request.url.rpartition("/")[2]
                ),
            )
            context.on("weberror", lambda error: errors.append(error.error))
            page = context.new_page()
            page.goto(origin)
            yield page, client
            site.shutdown()
        assert not errors

    return opened


def chat_in(page, opening=True):
    if opening:
        page.get_by_role("button", name="Ask Northfell").click()
    return page.frame_locator("iframe")


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_shopper_finds_a_jacket_and_puts_it_in_the_cart(storefront, size):
    wish = f'{JACKETS}\nwant size = "M"\nwant price <= 150'
    with storefront(["ask it about price", wish], size) as (page, _):
        page.evaluate("scrollTo(0, 300)")
        chat = chat_in(page)
        expect(chat.get_by_text("Where are you off to?")).to_be_visible()
        expect(chat.locator("header")).to_have_css("background-color", "rgb(36, 72, 59)")
        type_in(chat, "how much is this")
        expect(chat.locator(".reply")).to_contain_text("Bothy 2 Tent costs £279", timeout=30_000)
        answered(chat, 1)
        type_in(chat, "a jacket in m, 150 at most")
        answered(chat, 2)
        expect(chat.locator(".chip")).to_have_text(["Jackets", "size M", "at most £150"])
        card = chat.locator(".cards").last.locator(".card").first
        expect(card.locator(".badge")).to_have_text("Featured")
        expect(card.locator(".price")).to_have_text("£129.00 £169.00")
        expect(card.locator(".fields")).to_contain_text("brandHarrow")
        chat.get_by_text("How I chose").click()
        assert "<=" not in chat.locator("body").inner_text()
        boxes = [own.bounding_box() for own in chat.locator("button:visible, summary").all()]
        assert len(boxes) > 20 and min(min(b["width"], b["height"]) for b in boxes) >= 44

        card.get_by_text("View and buy").click()
        sheet = chat.get_by_role("dialog")
        expect(sheet).to_contain_text("taped seams")
        expect(sheet.locator("option")).to_have_text(["Choose…", "Rust / M", "Rust / L"])
        sheet.get_by_text("Add to cart").click()
        expect(sheet).to_contain_text("Added to your cart.")
        (added,) = page.evaluate("cart")
        assert (added["sku"], added["options"]) == ("RIDGEWAY-M", {"color": "Rust", "size": "M"})
        assert page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [
            300,
            size["width"],
        ]


def test_the_conversation_follows_to_the_next_page_and_leaves_its_focus_alone(storefront):
    with storefront([JACKETS]) as (page, _):
        type_in(chat := chat_in(page), "jackets")
        answered(chat, 1)
        page.goto(f"{page.url}another")
        answered(chat, 1)
        assert page.evaluate("[document.activeElement.tagName, scrollY]") == ["BODY", 0]
        chat.get_by_label("Close the chat").click()
        expect(page.get_by_role("button", name="Ask Northfell")).to_be_focused()


def test_a_slow_turn_can_be_stopped_and_a_reload_loses_no_message(storefront):
    model = SlowModel(reached=threading.Event(), let_go=threading.Event())
    with storefront(model) as (page, _):
        type_in(chat := chat_in(page), "jackets")
        assert any(page.wait_for_timeout(50) or model.reached.is_set() for _ in range(400))
        chat.get_by_role("button", name="Stop").click()
        expect(chat.get_by_label("Your message")).to_have_value("jackets")
        expect(chat.locator(".said")).to_have_count(0)
        type_in(chat, "jackets please")
        expect(chat.locator(".said")).to_have_count(1)
        page.reload()
        expect(chat.locator(".said")).to_have_text(["jackets please"])
        model.let_go.set()
        answered(chat, 1)
        page.reload()
        answered(chat, 1)
        expect(chat.get_by_label("Your message")).to_have_value("")


def test_a_double_tap_dislikes_one_item_which_is_marked_and_can_be_undone(storefront):
    with storefront([JACKETS, "show", "show"], PHONE) as (page, _):
        type_in(chat := chat_in(page), "jackets")
        answered(chat, 1)
        first = last_titles(chat)
        chat.get_by_label(f"Not for me: {first[0]}").dblclick()
        type_in(chat, "again")
        answered(chat, 2)
        assert sorted(last_titles(chat)) == sorted(first[1:])
        page.reload()
        chat_in(page)
        expect(chat.locator('[data-rating="disliked"]')).to_have_count(1)
        chat.get_by_label(f"Undo: {first[0]}").click()
        type_in(chat, "again")
        answered(chat, 3)
        assert sorted(last_titles(chat)) == sorted(first)


def test_more_like_an_older_card_leaves_the_current_subject(storefront):
    with storefront([TENTS, f"new\n{JACKETS}"]) as (page, _):
        chat = chat_in(page)
        for number, text in enumerate(["tents", "now jackets"], 1):
            type_in(chat, text)
            answered(chat, number)
        chat.get_by_label("More like this: Bothy 2 Tent").click()
        answered(chat, 3)
        assert last_titles(chat)[0] == "Bothy 3 Tent"


def test_two_tabs_share_one_conversation_and_lose_none_of_it(storefront):
    with storefront([JACKETS, "want price < 100"]) as (page, _):
        other = page.context.new_page()
        other.goto(page.url)
        chats = [chat_in(page), chat_in(other)]
        for number, (chat, text) in enumerate(zip(chats, ["jackets", "under 100"], strict=True), 1):
            type_in(chat, text)
            answered(chat, number)
        page.reload()
        for chat in chats:
            expect(chat.locator(".said")).to_have_text(["jackets", "under 100"])


def test_a_handed_link_keeps_its_condition_after_starting_over(storefront):
    with storefront(["show", "show"]) as (page, client):
        thread = client.post("/threads", json={"where": "type = 'Tents'"}, headers=OWNER).json()[
            "id"
        ]
        for _ in range(2):
            page.goto("about:blank")
            page.goto(f"{client.base_url}/#thread={thread}")
            type_in(page, "anything")
            answered(page, 1)
            assert sorted(last_titles(page)) == ["Bothy 2 Tent", "Bothy 3 Tent"]
            page.get_by_text("Start over").click()
            expect(page.get_by_text("Where are you off to?")).to_be_visible()
        client.delete(f"/threads/{thread}")
        type_in(page, "anything")
        expect(page.get_by_role("alert")).to_contain_text("This conversation has ended")
        expect(page.locator(".card")).to_have_count(0)
