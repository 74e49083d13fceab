"""What a GPU is given, run here on the CPU."""

import gc
import weakref

import numpy as np
import pytest

from grantpath.bundle import Bundle
from grantpath.cuda import Gpu
from grantpath.runtime import Runtime
from grantpath.scoring import Scorer
from tiny import examples

TEXTS = [proposal.texts for proposal in examples()[1].proposals[:37]]
TEXTS += [["", "", "", ""], ["水稻", "", "".join(texts[2] for texts in TEXTS), ""]]


def scorer_of(folder):
    bundle = Bundle.read(folder)
    return Scorer(bundle.with_cpu_graph(bundle.layout.graphs["cuda"]), "cpu", 1)


def watch_runs(monkeypatch, most_rows=1000, error="Failed to allocate memory for requested buffer"):
    shapes, run = [], Runtime.__call__

    def watched(self, inputs):
        rows = len(next(iter(inputs.values())))
        if rows > most_rows:
            raise RuntimeError(error)
        shapes.append((rows, *(own.shape[1] for name, own in inputs.items() if name.endswith("_ids"))))
        return run(self, inputs)

    monkeypatch.setattr(Runtime, "__call__", watched)
    return shapes


@pytest.mark.parametrize("recipe", ["fast", "tipin", "pretrained", "hybrid"])
def test_padding_changes_no_answer(trained, recipe):
    scorer = scorer_of(trained(recipe))
    expected = scorer(TEXTS)
    scorer.shape_runs_for_a_gpu()
    found = scorer(TEXTS)
    rounding = 1e-4 if recipe in ("fast", "tipin") else 5e-3
    np.testing.assert_allclose(found.slots, expected.slots, atol=rounding)
    np.testing.assert_allclose(found.flags, expected.flags, atol=rounding)


def test_shapes_are_few_and_bounded_and_the_largest_is_warmed_first(trained, monkeypatch):
    scorer = scorer_of(trained("pretrained"))
    [encoder] = scorer.encoders
    monkeypatch.setattr(encoder, "tokens_in_a_gpu_run", 5 * encoder.most_tokens)
    shapes = watch_runs(monkeypatch)
    scorer.shape_runs_for_a_gpu()
    assert shapes[0] == (4, encoder.most_tokens)
    for count in range(1, len(TEXTS), 3):
        scorer(TEXTS[-count:])
    assert max(rows * length for rows, length in shapes) <= 5 * encoder.most_tokens
    assert all(size.bit_count() == 1 or size == encoder.most_tokens for shape in shapes for size in shape)


def test_a_run_without_enough_memory_is_split(trained, monkeypatch):
    scorer = scorer_of(trained("fast"))
    expected = scorer(TEXTS)
    shapes = watch_runs(monkeypatch, most_rows=5)
    scorer.shape_runs_for_a_gpu()
    np.testing.assert_allclose(scorer(TEXTS).slots, expected.slots, atol=1e-4)
    assert max(shapes)[0] == 4


@pytest.mark.parametrize(("most_rows", "error"), [(0, "out of memory"), (5, "an illegal instruction")])
def test_what_splitting_cannot_mend_is_raised(trained, monkeypatch, most_rows, error):
    scorer = scorer_of(trained("fast"))
    watch_runs(monkeypatch, most_rows, error)
    with pytest.raises(RuntimeError, match=error):
        scorer.shape_runs_for_a_gpu()


def test_a_dropped_scorer_frees_its_graph_without_the_collector(trained):
    scorer = scorer_of(trained("fast"))
    scorer.shape_runs_for_a_gpu()
    runtime = weakref.ref(scorer.runtime)
    gc.disable()
    try:
        del scorer
        assert runtime() is None
    finally:
        gc.enable()


def test_an_old_driver_or_an_unbuilt_architecture_is_named():
    assert "driver 580" in Gpu(cuda=12, architecture=90).likely_fault
    assert "is sm 70" in Gpu(cuda=13, architecture=70).likely_fault
    assert [Gpu(13, architecture).likely_fault for architecture in (75, 89, 90, 120)] == [None] * 4
