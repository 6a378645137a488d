import threading
import time
from concurrent.futures import ThreadPoolExecutor

from rechain.app.server.pacing import PLACES, Places
from scripted import ScriptedModel
from serving import served


class Meeting(ScriptedModel):
    """Answers only once every turn has called it."""

    barrier: object = None

    def _call(self, *arguments, **options):
        self.barrier.wait(30)
        return super()._call(*arguments, **options)


def test_turns_that_wait_for_the_llm_hold_up_no_others(film_folder, monkeypatch):
    monkeypatch.setattr(Places.__init__, "__defaults__", (PLACES, 60))
    count = PLACES + 2
    model = Meeting(
        script={"planner": ['want genres = "Drama"'] * count}, barrier=threading.Barrier(count)
    )
    with served(film_folder, model) as client, ThreadPoolExecutor(count) as pool:

        def converse(_):
            thread = client.post("/threads").json()["id"]
            return client.post(f"/threads/{thread}/messages", json={"text": "a drama"}).json()

        turns = list(pool.map(converse, range(count)))
    assert [turn.get("conditions") for turn in turns] == [["Drama"]] * count


def test_the_oldest_turn_goes_first():
    places, order = Places(1, patience=60), []

    def work(since):
        places.take(since)
        order.append(since)
        places.leave()

    places.take(0)
    with ThreadPoolExecutor(3) as pool:
        pool.map(work, [3, 1, 2])
        while len(places._waiting) < 3:
            time.sleep(0.001)
        places.leave()
    assert order == [1, 2, 3]


def test_a_stuck_turn_stops_no_other_and_adds_no_place():
    places = Places(1, patience=0.01)
    places.take(0)
    places.take(1)
    places.leave()
    places.leave()
    assert (places._free, places._waiting) == (1, [])
