"""The order in which the queue feeds the real model."""

import asyncio

import pytest

from grantpath_service.batching import MOST_PROPOSALS, Batcher
from grantpath_service.logs import stack_trace
from grantpath_service.problems import Refusal


@pytest.fixture
def runs(starter, monkeypatch):
    """The ids in each run of the model. The id "fault" stands for a bug that some proposal sets off."""
    seen, predict_many = [], starter.predict_many

    def recorded(items, timings):
        seen.append([item["id"] for item in items])
        if "fault" in seen[-1]:
            raise RuntimeError(str(items))
        return predict_many(items, timings)

    monkeypatch.setattr(starter, "predict_many", recorded)
    # However slow this machine is, a batch is then bounded by its count alone.
    monkeypatch.setattr("grantpath_service.batching.BATCH_SECONDS", 1e9)
    return seen


def proposals(name, count=1, repeats=1):
    return [{"id": name, "title": "水稻产量" * repeats}] * count


def answer_all(predictor, *requests, max_queue=10_000):
    async def send():
        batcher = Batcher(max_queue)
        waiting = [batcher.submit(predictor, request) for request in requests]
        return await asyncio.gather(*waiting, return_exceptions=True)

    return asyncio.run(send())


def test_what_waits_is_batched_and_each_request_gets_its_own(starter, runs):
    answers = answer_all(starter, *(proposals(number) for number in range(300)))
    assert [answer["id"] for [answer] in answers] == list(range(300))
    # The first run measures the model's pace.
    assert [len(run) for run in runs] == [1, MOST_PROPOSALS, 299 - MOST_PROPOSALS]


def test_a_slow_model_gets_small_batches(starter, runs, monkeypatch):
    monkeypatch.setattr("grantpath_service.batching.BATCH_SECONDS", 1e-9)
    answer_all(starter, proposals("bulk", 5))
    assert [len(run) for run in runs] == [1] * 5


def test_a_short_request_overtakes_a_long_text_and_a_long_batch(starter, runs):
    answer_all(starter, proposals("text", repeats=5000), proposals("bulk", 500), proposals("short"))
    order = [name for run in runs for name in run]
    assert order.index("short") <= 1
    assert 50 < order.index("text") < 200  # its fair turn: it is as much work as a hundred of the others


def test_abandoned_work_is_skipped(starter, runs):
    async def send():
        batcher = Batcher(10)
        batcher.submit(starter, proposals("gone", 5)).cancel()
        await batcher.submit(starter, proposals("kept", repeats=1000))

    asyncio.run(send())
    assert runs == [["kept"]]


def test_a_fault_fails_one_request_and_its_text_stays_out_of_the_log(starter, runs):
    *sound, failed, last = answer_all(starter, *map(proposals, ["a", "b", "fault", "c"]))
    assert [answer["id"] for [answer] in [*sound, last]] == ["a", "b", "c"]
    assert "水稻" in str(failed)
    assert "水稻" not in str(stack_trace(failed))


def test_single_requests_are_bounded(starter):
    assert len(answer_all(starter, *[proposals("a")] * 3, max_queue=3)) == 3
    with pytest.raises(Refusal, match="queue is full"):
        answer_all(starter, *[proposals("a")] * 4, max_queue=3)
