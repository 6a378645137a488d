"""The chat page, in headless Chromium."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from rechain.errors import ModelError
from rechain.recommenders import build_catalog
from scripted import ScriptedModel
from serving import served

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRAMA = 'want genres = "Drama"'
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 390, "height": 780}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


def type_in(page, text):
    page.get_by_label("Your message").fill(text)
    page.get_by_role("button", name="Send").click()


def answered(page, turns):
    expect(page.locator(".reply:not(.waiting)")).to_have_count(turns, timeout=30_000)
    expect(page.locator("#turns")).not_to_have_attribute("aria-busy", "true")


def last_titles(page):
    return page.locator(".cards").last.locator("h3").all_inner_texts()


def test_a_shopper_on_a_phone_types_taps_and_reloads(page, film_folder):
    model, requested = ScriptedModel(script={"planner": [DRAMA]}), []
    with served(film_folder, model) as client:
        page.on("request", lambda request: requested.append(request.url))
        page.goto(str(client.base_url))
        type_in(page, "a drama")
        answered(page, 1)
        first, calls = last_titles(page), len(model.calls)
        page.get_by_text("How I chose").click()
        expect(page.locator(".how")).to_contain_text("You asked forDrama")
        expect(page.locator(".funnel li").first).to_contain_text("107")
        page.get_by_text("Sources").click()
        expect(page.locator(".sources li").first).to_contain_text("genresDrama")
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        option = page.get_by_label("Suggested answers").get_by_role("button").first
        chosen = option.inner_text()
        option.click()
        answered(page, 2)
        first = last_titles(page)
        page.get_by_label(f"Not for me: {first[0]}").last.press("Enter")
        (like := page.get_by_label(f"Like: {first[1]}", exact=True).last).click()
        expect(like).to_have_attribute("aria-pressed", "true")
        page.get_by_label(f"More like this: {first[2]}").last.click()
        answered(page, 3)
        assert not {first[0], first[2]} & set(last_titles(page))
        page.get_by_label("Remove Drama").click()
        answered(page, 4)
        expect(page.locator(".chip")).to_have_text([chosen])
        assert len(model.calls) == calls

        before = page.locator("#turns").inner_text()
        page.reload()
        answered(page, 4)
        expect(page.locator(".chip")).to_have_text([chosen])
        assert page.locator(".reply").last.inner_text() in before
        page.get_by_text("Start over").click()
        expect(page.get_by_text("What are you looking for?")).to_be_visible()
    assert all(url.startswith(str(client.base_url)) for url in requested)


def test_a_handed_thread_stays_in_its_tab_and_gives_way_to_the_next(page, film_folder):
    with served(film_folder, ScriptedModel(script={"planner": [DRAMA]})) as client:
        first, second = (client.post("/threads").json()["id"] for _ in range(2))
        client.post(f"/threads/{first}/messages", json={"text": "a drama"})
        page.goto(f"{client.base_url}/#thread={first}")
        answered(page, 1)
        page.reload()
        answered(page, 1)
        other_tab = page.context.new_page()
        other_tab.goto(str(client.base_url))
        page.goto(f"{client.base_url}/#thread={second}")
        for own in (other_tab, page):
            expect(own.get_by_text("What are you looking for?")).to_be_visible()


def test_a_failed_message_is_kept_to_try_again(page, film_folder):
    model = ScriptedModel(script={"planner": [ModelError("The LLM is away."), DRAMA]})
    with served(film_folder, model) as client:
        page.goto(str(client.base_url))
        type_in(page, "a drama")
        expect(page.get_by_role("alert")).to_contain_text("The LLM is away.", timeout=30_000)
        expect(page.get_by_label("Your message")).to_have_value("a drama")
        page.get_by_text("Try again").click()
        answered(page, 1)
        expect(page.locator(".said")).to_have_text(["a drama"])


def test_text_stays_text_and_links_are_web_links(page, tmp_path):
    markup = '<img src=x onerror="document.title=1">'
    links = ["javascript:alert(1)", *(f"https://shop.example/{n}" for n in range(1, 30))]
    items = pd.DataFrame({"title": [f"Lamp {n} {markup}" for n in range(30)], "url": links})
    build_catalog(items.assign(id=items.index), out=tmp_path / "c")
    with served(tmp_path / "c", ScriptedModel(script={"planner": ["show"]})) as client:
        page.goto(str(client.base_url))
        type_in(page, f"any lamp {markup}")
        answered(page, 1)
        expect(page.locator(".said")).to_contain_text(markup)
        assert page.locator("img").count() == 0 and page.title() == "Shop assistant"
        hrefs = [link.get_attribute("href") for link in page.locator("a").all()]
        assert len(hrefs) >= 4 and all(href.startswith("https://") for href in hrefs)
