import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from rechain.llm.batching import Batcher


def test_each_thread_gets_its_own_rows_from_fewer_calls():
    draw, calls = random.Random(0), []
    asked = [[f"{n}-{m}" for m in range(draw.randrange(4))] for n in range(200)]

    def encode(texts):
        calls.append(texts)
        time.sleep(0.005)
        return [f"<{text}>" for text in texts]

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(Batcher(encode), asked))
    assert answers == [[f"<{text}>" for text in own] for own in asked]
    assert len(calls) < len(asked)


def test_a_failed_call_does_not_hold_up_the_next():
    batched = Batcher(lambda texts: [1 / len(text) for text in texts])
    with pytest.raises(ZeroDivisionError):
        batched([""])
    assert batched(["ab"]) == [0.5]
