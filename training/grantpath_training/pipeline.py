"""`grantpath train` from checked rows on: fit, calibrate, export, verify, write."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from grantpath import Predictor
from grantpath.bundle import CARD, INPUTS, THRESHOLDS, Bundle, as_json, check_destination, taxonomy_files
from grantpath.decoding import possible_endings
from grantpath.files.labelled import Labelled
from grantpath.layout import Layout
from grantpath.network.calibration import Calibrated, Calibration
from grantpath.network.classifier import Classifier
from grantpath.scoring import Scorer, Scores
from grantpath.taxonomy import Taxonomy
from grantpath_training.advice import advice
from grantpath_training.calibrating import calibrate
from grantpath_training.calibration_set import CalibrationSet, calibration_set
from grantpath_training.card import card_files
from grantpath_training.checkpoints import damaged
from grantpath_training.corpus import Corpus, label_texts
from grantpath_training.encoders.base import TrainableEncoder, prepare_encoder
from grantpath_training.export import export_graphs, verify
from grantpath_training.loop import Trainer, build_network
from grantpath_training.operating_points import choose_thresholds, unmeasured_thresholds
from grantpath_training.preparation import Prepared, prepare_rows
from grantpath_training.recipe import TrainingSettings
from grantpath_training.run import Run
from grantpath_training.suspects import Suspect, SuspectFinder


class Trained(NamedTuple):
    bundle: Bundle
    suspects: list[Suspect]  # every row that was scored out of fold, those whose codes look most wrong first


def train(
    taxonomy: Taxonomy,
    labelled: Labelled,
    dev: Labelled | None,
    settings: TrainingSettings,
    out: Path,
    device: str = "auto",
) -> Trained | None:
    """Write a bundle to `out`. Under torchrun only the first process does, and the others get None."""
    out = check_destination(out)
    run = Run.start(settings, out.with_name(f"{out.name}.checkpoint"), device)
    if run.checkpoints.is_file():
        raise damaged(run.checkpoints)
    rows = prepare_rows(taxonomy, labelled, dev, run)
    processes = run.accelerator.num_processes
    run.say(
        f"Training `{settings.recipe}` on {len(rows.train):,} proposals, with {len(rows.dev):,} for dev, "
        f"on {run.accelerator.device.type}" + (f", in {processes} processes" if processes > 1 else "")
    )
    for line in advice(rows.train, settings):
        run.say(line)
    out.parent.mkdir(parents=True, exist_ok=True)
    with _own_threads(run.cores):
        network, encoders = fit(rows.train, run)
        run.accelerator.end_training()
        if not run.accelerator.is_main_process:
            return None
        if len(rows.dev):
            run.say("Calibrating on dev")
        held_out = calibration_set(rows.train, rows.dev, settings)
        model = _calibrated(network, encoders, rows.train, held_out, settings)
        bundle, differences = _exported(out.name, model, encoders, rows, run)
        if len(rows.dev):
            run.say("Choosing thresholds on dev")
        scores = Scorer(bundle, "cpu", run.cores)(held_out.corpus.texts)
        finder = SuspectFinder(rows.train)
        suspects = [] if dev else finder.among(rows.dev, scores.first(len(rows.dev)).slots)
        bundle = _with_thresholds(bundle, rows.train, held_out, scores)
        bundle = _with_card(bundle, encoders, rows.train, held_out, differences, run)
        bundle.write(out, [*labelled.files, *(dev.files if dev else [])])
        shutil.rmtree(run.checkpoints, ignore_errors=True)
        suspects += finder.out_of_fold(model, encoders, run.cores)
        return Trained(bundle, sorted(suspects, key=lambda own: (-own.chance_wrong, own.number)))


def fit(corpus: Corpus, run: Run[TrainingSettings]) -> tuple[Classifier, list[TrainableEncoder]]:
    settings = run.settings
    if settings.learns_unseen_codes_from_names:
        corpus = corpus.with_names_of_unseen_codes()
    torch.manual_seed(settings.seed)
    encoders = [prepare_encoder(name, corpus, run) for name in settings.encoders]
    network = build_network(encoders, corpus, settings)
    if len(corpus):
        Trainer(network, encoders, corpus, run).fit()
    return network.eval(), encoders


def _calibrated(
    network: Classifier,
    encoders: list[TrainableEncoder],
    corpus: Corpus,
    held_out: CalibrationSet,
    settings: TrainingSettings,
) -> Calibrated:
    network.cpu()
    torch.cuda.empty_cache()  # the GPU is done with, and a service may be waiting for its memory
    for encoder in encoders:
        encoder.finish()
    can_end = possible_endings(corpus.slots, _can_stop(corpus))
    has_flag_head = corpus.has_real_flags or settings.mixes_for_flag
    calibration = Calibration(corpus.slots, corpus.flag_level, can_end, has_flag_head=has_flag_head)
    if len(held_out.dev):
        calibrate(calibration, network, encoders, held_out)
    else:
        calibration.flatten()
    return Calibrated(network, calibration).eval()


def _exported(
    name: str, model: Calibrated, encoders: list[TrainableEncoder], rows: Prepared, run: Run[TrainingSettings]
) -> tuple[Bundle, dict[str, float]]:
    """A bundle that lacks only its thresholds and card, and each graph's difference from PyTorch."""
    run.say("Exporting to ONNX")
    taxonomy = rows.train.slots.taxonomy
    graphs = export_graphs(model, encoders)
    files = taxonomy_files(taxonomy) | rows.train.experience().files()
    files |= {INPUTS: as_json({"read_fields_as": rows.read_as})}
    files |= {own.graph.file: own.model.SerializeToString() for own in graphs.values()}
    for encoder in encoders:
        files |= encoder.served.files()
    declared = {device: own.graph for device, own in graphs.items()}
    bundle = Bundle(name, files, Layout(encoders=list(run.settings.encoders), graphs=declared))
    differences = verify(bundle, graphs, model, encoders, rows.dev.texts or label_texts(taxonomy))
    run.say(f"ONNX matches PyTorch to {differences[declared['cpu'].file]:.0e}")
    return bundle, differences


def _with_thresholds(bundle: Bundle, train: Corpus, held_out: CalibrationSet, scores: Scores) -> Bundle:
    """The scores are used up."""
    thresholds = unmeasured_thresholds(held_out, _can_stop(train))
    if len(held_out.dev):
        thresholds = choose_thresholds(held_out, scores, train.experience(), thresholds)
    return replace(bundle, files=bundle.files | {THRESHOLDS: as_json(thresholds.model_dump(mode="json"))})


def _with_card(
    bundle: Bundle,
    encoders: list[TrainableEncoder],
    train: Corpus,
    held_out: CalibrationSet,
    differences: dict[str, float],
    run: Run[TrainingSettings],
) -> Bundle:
    predictor = Predictor(
        replace(bundle, files=bundle.files | {CARD: b"{}"}), device="cpu", threads=run.cores
    )
    chosen = {key: value for encoder in encoders for key, value in encoder.card.items()}
    cards = card_files(predictor, train, held_out, run.settings, differences, chosen)
    return replace(bundle, files=bundle.files | cards)


@contextmanager
def _own_threads(cores: int) -> Iterator[None]:
    """An encoder may lower torch's threads. NumPy's would only spin beside them."""
    before = torch.get_num_threads()
    torch.set_num_threads(cores)
    torch.set_flush_denormal(True)  # the gradients of confident rows get that small, and then slow every step
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(False)


def _can_stop(corpus: Corpus) -> list[bool]:
    taxonomy = corpus.slots.taxonomy
    stopped = (corpus.slot_counts[corpus.slots.endings] > 0) & ~taxonomy.is_leaf
    return [bool(np.any(stopped[level])) for level in taxonomy.level_slices]
