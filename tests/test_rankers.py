import numpy as np
import pandas as pd
import pytest
import torch
from rechain.evals.ranking import evaluate_ranking, metrics
from rechain.recommenders import Engine, Taste, build_catalog
from rechain.recommenders.histories import Histories, place_of
from rechain.recommenders.itemcf import ItemCF, order_is_real
from rechain.recommenders.sasrec import SASRec
from rechain.recommenders.training import Network
from samples import film_events, films

PARTS = ["popularity", "itemcf", "nearby", "transitions", "sasrec", "text", "attributes"]


@pytest.mark.parametrize("name", PARTS)
def test_every_part_keeps_the_contract(engine, name):
    part, rows = engine.ranker.parts[name], np.arange(107)
    liked = np.array([9, 40, 15])
    scores = part.scores(Taste.of_likes(liked), rows)
    assert scores.shape == (107,) and np.isfinite(scores).all() and scores.std() > 0
    for subset in (rows[[50, 3, 21]], rows[::2], rows[:0]):
        assert part.scores(Taste.of_likes(liked), subset) == pytest.approx(scores[subset], abs=1e-4)
    assert part.scores(Taste.of_likes(liked[::-1]), rows).tolist() == scores.tolist()
    assert np.isfinite(part.scores(Taste.of_likes(liked[:0]), rows)).all()


def test_itemcf_is_the_shrunk_cosine():
    histories = Histories.of_events(np.array([0, 0, 1, 1, 2, 2]), np.array([0, 1, 0, 1, 0, 2]), 4)
    neighbours = ItemCF.of_shared_users(histories).neighbours.toarray()
    assert neighbours[0] == pytest.approx([0, 2 / (6**0.5 + 3), 1 / (3**0.5 + 3), 0])


def test_served_sasrec_computes_what_torch_trained(engine):
    served = engine.ranker.parts["sasrec"]
    assert isinstance(served, SASRec)
    network = Network(107, served.space.axes.shape[1]).eval()
    network.load_state_dict({n: torch.tensor(w) for n, w in served.weights.items()}, strict=False)
    history = np.array([8, 14, 20, 3])
    expected = network(torch.tensor(served.table[history])[None])[0, -1].detach().numpy()
    assert served.encode(history) == pytest.approx(expected, abs=1e-4)


def test_order_counts_only_where_it_is_real():
    events, random = film_events(), np.random.default_rng(0)
    histories = Histories.of_events(events.user.to_numpy(), pd.factorize(events.filmId)[0], 107)
    assert order_is_real(histories, random)
    assert not order_is_real(histories.shuffled(random), random)


def test_the_same_files_give_the_same_model(engine, tmp_path):
    build_catalog(films(), film_events(), out=tmp_path)
    liked, rows = np.array([9, 15]), np.arange(107)
    again = Engine.open(tmp_path).ranker.scores(liked, rows)
    assert again.tolist() == engine.ranker.scores(liked, rows).tolist()


def test_metrics_match_a_case_worked_out_on_paper():
    scores = np.array([0.9, 0.8, 0.8, 0.5, 0.1])
    seen = np.array([0])
    places = np.array([place_of(target, scores, seen) for target in (1, 2, 3, 4)])
    assert places.tolist() == [1, 2, 3, 4]
    found = metrics(places, cut=3)
    assert (found["hr"], found["ndcg"]) == (0.75, pytest.approx((1 + 0.63093 + 0.5) / 4, abs=1e-5))


def test_an_evaluation_never_trains_on_a_target(tmp_path):
    events = film_events()
    repeated = pd.concat([events, events.assign(timestamp=events.timestamp + 10_000)])
    results = evaluate_ranking(films(), repeated, out=tmp_path, cut=3)
    catalog = Engine.open(tmp_path).catalog
    for user, target in events.groupby("user").filmId.last().items():
        assert target not in catalog.history(user)[0]
    history = results["history"]
    assert results["users"] == 150 and set(history) == {*PARTS, "served"}
    assert history["served"]["hr"] > 0.8 > 0.3 > history["popularity"]["hr"]
    assert history["sasrec"]["hr"] > 0.6


def test_the_published_split_keeps_two_likes_from_training(tmp_path):
    events = pd.DataFrame({"user": list("aaabb"), "filmId": ["100", "101", "102", "101", "102"]})
    assert evaluate_ranking(films(), events, out=tmp_path, published_split=True)["users"] == 1
    catalog = Engine.open(tmp_path).catalog
    assert (catalog.history("a")[0], catalog.history("b")[0]) == (["100"], ["101", "102"])
