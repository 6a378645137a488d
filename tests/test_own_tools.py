"""An owner's tools."""

from typing import Literal

import pytest
from langchain_core.tools import tool
from langgraph.types import Command, interrupt
from scripted import Shopper, ids

DRAMA = 'want genres = "Drama"'
THREAD = {"configurable": {"thread_id": "1"}}


@tool
def check_stock(item_id: str, town: str) -> str:
    """Tell whether an item is in stock in a town."""
    return f"{item_id} is in {town}"


def with_a_cart(engine, confirm=False, **options):
    cart = []

    @tool
    def add_to_cart(item_id: str) -> str:
        """Put an item in the cart."""
        if confirm and not interrupt(f"Add {item_id}?"):
            return "Left out"
        cart.append(item_id)
        return "Added"

    shopper = Shopper(engine, tools=[add_to_cart], **options)
    return shopper, cart, ids(shopper.says("a drama", DRAMA))


@pytest.mark.parametrize("reflection", ["doubt", "always"])
def test_it_runs_once_and_only_on_the_item_meant(engine, reflection):
    shopper, cart, listed = with_a_cart(engine, reflection=reflection)
    commands = ["call add_to_cart #1; want minutes < 3", "call add_to_cart #2"]
    turn = shopper.says("add the second", *commands, critic=['{"right":false}'])
    assert cart == ids(turn) == listed[1:2] and turn["reply"].endswith("Added.")


def test_beside_a_search_it_runs_on_nothing_that_was_not_named(engine):
    shopper, cart, _ = with_a_cart(engine)
    turn = shopper.says("put a comedy in my cart", 'switch genres = "Comedy"; call add_to_cart')
    assert cart == [] and turn["conditions"] == ["Comedy"] and turn["items"]
    assert "I need the item" in turn["reply"]
    assert shopper.says("add zanzibar", 'call add_to_cart "zanzibar"')["unknown"] and cart == []


def test_it_can_ask_for_confirmation_of_each_item(engine):
    shopper, cart, listed = with_a_cart(engine, confirm=True)
    paused = shopper.says("add the first three", "call add_to_cart #1 #2 #3")
    for item, answer in zip(listed, ["yes", "", "yes"], strict=False):
        assert paused["__interrupt__"][0].value == f"Add {item}?"
        paused = shopper.agent.invoke(Command(resume=answer), THREAD)
    assert cart == [listed[0], listed[2]] and paused["reply"].count("Added") == 2


def test_a_follow_up_keeps_the_item_or_the_argument(engine):
    shopper = Shopper(engine, tools=[check_stock])
    first, second, *_ = ids(shopper.says("a drama", DRAMA))
    shopper.says("is the second in Leeds?", 'call check_stock #2 town = "Leeds"')
    turn = shopper.says("and in York?", 'call check_stock it town = "York"')
    assert turn["reply"].endswith(f"{second} is in York.")
    assert 'Last: call check_stock #2 town = "Leeds"' in shopper.model.prompts("planner")[-1]
    assert shopper.says("and the first?", "call check_stock #1")["reply"].endswith(
        f"{first} is in York."
    )


def test_a_reworded_value_is_asked_for_and_not_taken_from_the_call_before(engine):
    shopper = Shopper(engine, tools=[check_stock])
    shopper.says("is amber letter in Leeds?", 'call check_stock "amber letter" town = "Leeds"')
    turn = shopper.says("and in NYC?", 'call check_stock it town = "New York"')
    assert turn["reply"] == "To check that, I need the town."


def test_it_can_be_async_lack_an_argument_or_fail(engine):
    @tool
    async def opening_hours(day: str) -> str:
        """Tell when the shop is open."""
        return {"Monday": "From 9 to 5"}[day]

    shopper = Shopper(engine, tools=[opening_hours])
    replies = [
        shopper.says("open on Monday or Sunday?", f"call opening_hours {given}", thread=str(n))[
            "reply"
        ]
        for n, given in enumerate(['day = "Monday"', "", 'day = "Sunday"'])
    ]
    assert replies == [
        "From 9 to 5.",
        "To check that, I need the day.",
        "I could not check that just now.",
    ]


@pytest.mark.parametrize(
    ("message", "given", "passed"),
    [
        ("has my order left?", 'number = "your_order_number"', None),
        ("where is order 55123?", "number = 551", None),
        ("where is ab-123?", 'number = "AB123"', "AB123 1 None []"),
        ("the two parcels of 77", "number = 77, parcels = 2", "77 2 None []"),
        ("77, sent by plane", 'number = "77", way = "air"', "77 1 air []"),
        ("77, with 8 and 9", "number = 77, also = 8, also = 9", "77 1 None ['8', '9']"),
    ],
)
def test_an_argument_that_the_shopper_never_gave_is_not_passed(engine, message, given, passed):
    @tool
    def track(
        number: str,
        parcels: int = 1,
        way: Literal["air", "sea"] | None = None,
        also: list[str] | None = None,
    ) -> str:
        """Tell where an order is."""
        return f"{number} {parcels} {way} {also or []}"

    turn = Shopper(engine, tools=[track]).says(message, f"call track {given}")
    assert turn["reply"] == (f"{passed}." if passed else "To check that, I need the number.")
