"""How the queue feeds the real model. The clock is the test's own, so no test depends on the machine."""

import asyncio
from collections import Counter
from threading import current_thread, main_thread

import pytest

from grantpath_service.batching import BATCH_SECONDS, MOST_PROPOSALS, Batcher
from grantpath_service.logs import stack_trace
from grantpath_service.problems import Refusal

MAX_WAIT = 5


class Clocked:
    """The starter, whose runs take the time that `cost` gives for the proposals that it scored.

    None of that time is the thread's own, as on a GPU. The id "fault" stands for a bug.
    """

    def __init__(self, starter):
        self._starter = starter
        self.loop_seconds = 0.0
        self.now, self.runs, self.cost = 0.0, [], lambda scored: 1e-5 * len(scored)

    def __getattr__(self, name):
        return getattr(self._starter, name)

    def predict_many(self, items, timings):
        self.runs.append([item.get("id") for item in items])
        if "fault" in self.runs[-1]:
            raise RuntimeError(str(items))
        results = self._starter.predict_many(items, timings)
        self.now += self.cost(
            [item for item, result in zip(items, results, strict=True) if "paths" in result]
        )
        return results

    def batcher(self, cost=None, max_queue=4096):
        self.cost = cost or self.cost
        batcher = Batcher(max_queue, MAX_WAIT)
        batcher.measure(self)
        self.runs.clear()
        return batcher

    @property
    def order(self):
        return [name for run in self.runs for name in run]


@pytest.fixture
def model(starter, monkeypatch):
    clocked = Clocked(starter)
    for module in ("batching", "lanes", "pace", "running"):
        monkeypatch.setattr(f"grantpath_service.{module}.perf_counter", lambda: clocked.now)
    monkeypatch.setattr(
        "grantpath_service.running.thread_time",
        lambda: clocked.loop_seconds if current_thread() is main_thread() else 0,
    )
    return clocked


def each(seconds):
    return lambda scored: seconds * len(scored)


def proposals(name, count=1, repeats=1):
    return [{"id": name, "title": "水稻产量" * repeats}] * count


def send(batcher, model, *requests):
    """All at once. Gives each one's results, or its error."""

    async def answer(request):
        return await batcher.submit(model, request)

    async def answer_all():
        return await asyncio.gather(*map(answer, requests), return_exceptions=True)

    return asyncio.run(answer_all())


def refused(outcomes):
    return [isinstance(outcome, Refusal) and outcome.reason == "overloaded" for outcome in outcomes]


def test_what_waits_is_batched_and_each_request_gets_its_own(model):
    answers = send(model.batcher(), model, *(proposals(number) for number in range(300)))
    assert [answer["id"] for [answer] in answers] == list(range(300))
    assert len(model.runs) == 1


def test_on_a_gpu_batches_grow_to_their_limit(model):
    batcher = model.batcher(lambda scored: 0.01 + 2e-5 * len(scored))
    send(batcher, model, *[proposals("bulk", 1000)] * 4)
    send(batcher, model, *[proposals("bulk", 1000)] * 2)
    assert max(map(len, model.runs)) == MOST_PROPOSALS


@pytest.mark.parametrize(
    "before",
    [[{"title": 1}], [{"title": 1, "abstract": "水" * 40_000}] * 50, proposals("long", 5, repeats=10_000)],
    ids=["a refused proposal", "many refused ones", "texts that the model cuts short"],
)
def test_a_slow_model_keeps_small_batches_after(model, before):
    batcher = model.batcher(each(0.02))
    send(batcher, model, before)
    model.runs.clear()
    send(batcher, model, proposals("bulk", 30))
    assert max(map(len, model.runs)) == BATCH_SECONDS // 0.02


def test_the_wait_for_a_busy_loop_does_not_shrink_the_batches(model):
    def cost_in_a_flood(scored):
        model.loop_seconds += 0.5
        return 0.5 + 1e-3 * len(scored)

    batcher = model.batcher(each(1e-3))
    model.cost = cost_in_a_flood
    send(batcher, model, proposals("bulk", 400))
    assert len(model.runs) <= 9


def test_one_stalled_run_neither_shrinks_the_batches_nor_the_queue(model):
    batcher = model.batcher(each(1e-4))
    model.cost = each(3)
    send(batcher, model, proposals("stalled"))
    model.cost = each(1e-4)
    assert not any(refused(send(batcher, model, *[proposals("a")] * 500)))
    assert len(model.runs[1]) > 100


def test_the_pace_follows_a_model_that_has_slowed(model):
    batcher = model.batcher(each(0.001))
    model.cost = each(0.05)
    send(batcher, model, proposals("bulk", 200))
    assert len(model.runs[0]) >= 49
    assert {len(run) for run in model.runs[-20:]} == {1}


@pytest.mark.parametrize("seconds", [0.02, 0.3])
def test_the_first_burst_on_a_slow_model_is_bounded_by_its_time(model, seconds):
    batcher = model.batcher(each(seconds))
    outcomes = refused(send(batcher, model, *[proposals("a")] * 400))
    assert outcomes == sorted(outcomes)
    assert outcomes.count(False) * seconds == pytest.approx(MAX_WAIT, abs=1.01 * seconds)
    assert not any(refused(send(batcher, model, proposals("later"))))


def test_a_batch_of_any_length_enters_an_empty_lane_and_then_fills_it(model):
    requests = proposals("long", 100), proposals("next", 2), proposals("single")
    assert refused(send(model.batcher(each(0.3)), model, *requests)) == [False, True, False]


def test_those_whom_a_wrong_estimate_keeps_waiting_are_refused_unscored(model):
    batcher = model.batcher(each(0.03))
    model.cost = each(3)
    outcomes = refused(send(batcher, model, *[proposals("a")] * 100))
    assert outcomes.count(False) == len(model.order) == 2 * MAX_WAIT // 3 + 1
    assert outcomes.count(True) == 100 - len(model.order)


def test_a_quick_model_is_bounded_by_the_count(model):
    assert refused(send(model.batcher(max_queue=3), model, *[proposals("a")] * 4)) == [False] * 3 + [True]


def test_a_short_request_overtakes_a_long_text_and_a_long_batch(model):
    batcher = model.batcher(each(0.01))
    requests = [
        proposals("text", repeats=5000),
        proposals("bulk", 200),
        proposals("few", 2),
        proposals("short"),
    ]
    send(batcher, model, *requests)
    assert model.order[0] == "short"
    assert max(place for place, name in enumerate(model.order) if name == "few") < 10


def test_singles_and_bulk_share_the_time(model):
    batcher = model.batcher(lambda scored: sum(0.2 if item.get("id") == "bulk" else 0.02 for item in scored))
    send(batcher, model, *[proposals("single")] * 100, proposals("bulk", 30))
    assert Counter(model.order[:55]) == pytest.approx({"single": 50, "bulk": 5}, abs=2)


def test_abandoned_work_is_skipped_and_frees_its_room(model):
    batcher = model.batcher(each(0.3))

    async def leave_and_return():
        batcher.submit(model, proposals("gone", 100)).cancel()
        await asyncio.sleep(0)
        await asyncio.gather(*(batcher.submit(model, proposals("kept", 2)) for _ in range(2)))

    asyncio.run(leave_and_return())
    assert model.order == ["kept"] * 4


def test_a_fault_fails_one_request_and_its_text_stays_out_of_the_log(model):
    *sound, failed, last = send(model.batcher(), model, *map(proposals, ["a", "b", "fault", "c"]))
    assert [answer["id"] for [answer] in [*sound, last]] == ["a", "b", "c"]
    assert "水稻" in str(failed)
    assert "水稻" not in str(stack_trace(failed))
