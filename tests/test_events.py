import pytest
from rechain.errors import InputError

ITEMS = "id,title,sku\n01,Lamp,L-1\n02,Desk,D-1\n03,Bed,B-1\n"


def test_times_order_the_events_and_low_ratings_are_no_likes(build):
    events = "when;who;stars;thing\n13.01.2020;ann;4,5;01\n"
    events += "02.01.2020;ann;5;03\n05.01.2020;ann;2;02\nTotal;;11,5;\n"
    assert build(ITEMS, events=events).history("ann") == (["03", "01"], ["02"])


@pytest.mark.parametrize(
    "events",
    [
        "user,item,hours\n1,03,0.1\n1,01,90\n",
        "user,item\n1,3\n1,1.0\n",
        "Customer Segment,Customer,item\nretail,1,03\nretail,1,01\n",
        "quantity,customer_id,article\n01,1,B-1\n02,1,L-1\n",
        "customer,product\n1,Bed\n1,Lamp\n",
    ],
)
def test_the_item_column_is_the_one_that_joins(build, events):
    assert build(ITEMS, events=events).history("1") == (["03", "01"], [])


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("Rating (1-5)", "5/5", "1/5"),
        ("is_recommended", "true", "false"),
        ("event_type", "buy", "refund"),
    ],
)
def test_other_ways_to_say_no(build, header, good, bad):
    events = f"user,item,{header}\na,01,{good}\na,02,{bad}\n"
    assert build(ITEMS, events=events).history("a") == (["01"], ["02"])


def test_unknown_items_are_counted(build):
    report = build(ITEMS, events="user,item\na,01\na,02\na,99\n,03\n").manifest.report
    assert report.events == 2 and sorted(report.left_out.values()) == [1, 1]
    assert "too few to train" in " ".join(report.notes)


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ("user,item\n01,x\n02,y\n03,01\n", "Only 33%"),
        ("left,right\n01,02\n02,03\n", "--event-item"),
        ("item,a,b\n01,x,y\n02,z,w\n", "--event-user"),
    ],
)
def test_a_join_that_fails_or_is_ambiguous_is_an_error(build, events, cause):
    with pytest.raises(InputError, match=cause):
        build(ITEMS, events=events)
