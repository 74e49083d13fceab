"""`grantpath train` from checked rows on: fit, calibrate, export, verify, write."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from grantpath import Predictor
from grantpath.bundle import CARD, INPUTS, THRESHOLDS, Bundle, as_json, check_destination, taxonomy_files
from grantpath.cleaning import clean_fields
from grantpath.decoding import possible_endings
from grantpath.errors import InputError
from grantpath.features.tokens import Texts, regroup
from grantpath.files.labelled import Labelled
from grantpath.layout import Layout
from grantpath.network.calibration import Calibrated, Calibration
from grantpath.network.classifier import Classifier
from grantpath.proposals import FIELDS
from grantpath.scoring import Scorer
from grantpath.slots import Slots
from grantpath.taxonomy import Taxonomy
from grantpath_training.calibrating import calibrate
from grantpath_training.calibration_set import calibration_set
from grantpath_training.card import card_files
from grantpath_training.checkpoints import damaged
from grantpath_training.corpus import Corpus
from grantpath_training.encoders.base import TrainableEncoder, prepare_encoder
from grantpath_training.export import export_graphs, verify
from grantpath_training.loop import Trainer, build_network
from grantpath_training.operating_points import choose_thresholds
from grantpath_training.recipe import TrainingSettings
from grantpath_training.run import Run
from grantpath_training.splitting import split_off_dev, without_copies_of

_FEWEST_ROWS_OF_A_FIELD = 0.02


def train(
    taxonomy: Taxonomy,
    labelled: Labelled,
    dev: Labelled | None,
    settings: TrainingSettings,
    out: Path,
    device: str = "auto",
) -> Bundle | None:
    """Write a bundle to `out`. Under torchrun only the first process does, and the others get None."""
    out = check_destination(out)
    run = Run.start(settings, out.with_name(f"{out.name}.checkpoint"), device)
    if run.checkpoints.is_file():
        raise damaged(run.checkpoints)
    corpus, dev_corpus, read_as = _corpora(taxonomy, labelled, dev, run)
    processes = run.accelerator.num_processes
    run.say(
        f"Training `{settings.recipe}` on {len(corpus):,} proposals, with {len(dev_corpus):,} for dev, "
        f"on {run.accelerator.device.type}" + (f", in {processes} processes" if processes > 1 else "")
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    with _own_threads(run.cores):
        network, encoders = fit(corpus, run)
        run.accelerator.end_training()
        if not run.accelerator.is_main_process:
            return None
        bundle = _bundle(out.name, network, encoders, corpus, dev_corpus, read_as, run)
    bundle.write(out)
    shutil.rmtree(run.checkpoints, ignore_errors=True)
    return bundle


def fit(corpus: Corpus, run: Run[TrainingSettings]) -> tuple[Classifier, list[TrainableEncoder]]:
    settings = run.settings
    if settings.learns_unseen_codes_from_names:
        corpus = corpus.with_names_of_unseen_codes()
    torch.manual_seed(settings.seed)
    encoders = [prepare_encoder(name, corpus, run) for name in settings.encoders]
    network = build_network(encoders, corpus, settings)
    Trainer(network, encoders, corpus, run).fit()
    return network, encoders


def _corpora(
    taxonomy: Taxonomy, labelled: Labelled, dev: Labelled | None, run: Run[TrainingSettings]
) -> tuple[Corpus, Corpus, list[int]]:
    """The rows for training and for dev as the model will read them, and what each field is read as."""
    flag_level = run.settings.flag_level or taxonomy.first_branching_level
    if flag_level > taxonomy.depth:
        raise InputError(f"the flag level is {flag_level}, but the taxonomy has {taxonomy.depth} levels")

    def cleaned(rows: Labelled) -> Corpus:
        texts: list[Texts] = [clean_fields(proposal.texts) for proposal in rows.proposals]
        corpus = Corpus(Slots(taxonomy), flag_level, texts, rows.ends)
        if empty := sum(not any(own) for own in texts):
            run.say(f"Left out {empty:,} proposals that hold nothing but placeholders or markup")
        return corpus.take(row for row, own in enumerate(texts) if any(own))

    corpus = cleaned(labelled)
    if dev is None:
        corpus, dev_corpus = split_off_dev(corpus, run.settings)
    else:
        dev_corpus = without_copies_of(corpus, given := cleaned(dev))
        if copies := len(given) - len(dev_corpus):
            run.say(
                f"Left out {copies:,} of {len(given):,} dev proposals that are also in training, or nearly"
            )
    read_as = _read_fields_as(corpus.texts, run.settings)
    corpus, dev_corpus = (
        part.like([regroup(texts, read_as) for texts in part.texts], part.ends)
        for part in (corpus, dev_corpus)
    )
    return corpus, dev_corpus, read_as


def _bundle(
    name: str,
    network: Classifier,
    encoders: list[TrainableEncoder],
    corpus: Corpus,
    dev: Corpus,
    read_as: list[int],
    run: Run[TrainingSettings],
) -> Bundle:
    slots, settings = corpus.slots, run.settings
    run.say("Calibrating on dev")
    network.cpu()
    files = taxonomy_files(slots.taxonomy) | {INPUTS: as_json({"read_fields_as": read_as})}
    for encoder in encoders:
        encoder.finish()
        files |= encoder.served.files()
    torch.cuda.empty_cache()  # the GPU is done with, and a service may be waiting for its memory
    held_out, can_stop = calibration_set(dev, settings), _can_stop(corpus)
    calibration = Calibration(slots, corpus.flag_level, possible_endings(slots, can_stop))
    calibrate(calibration, network, encoders, held_out)

    run.say("Exporting to ONNX")
    model = Calibrated(network, calibration).eval()
    graphs = export_graphs(model, encoders)
    files |= {own.graph.file: own.model.SerializeToString() for own in graphs.values()}
    layout = Layout(
        encoders=list(settings.encoders), graphs={device: own.graph for device, own in graphs.items()}
    )
    bundle = Bundle(name, files, layout)
    differences = verify(bundle, graphs, model, encoders, dev.texts)
    run.say(
        f"ONNX matches PyTorch to {differences[layout.graphs['cpu'].file]:.0e}; choosing thresholds on dev"
    )
    examples = corpus.slot_counts[slots.endings].astype(int).tolist()
    scores = Scorer(bundle, "cpu", run.cores)(held_out.corpus.texts)
    files[THRESHOLDS] = as_json(choose_thresholds(held_out, scores, can_stop, examples).model_dump())

    predictor = Predictor(replace(bundle, files=files | {CARD: b"{}"}), device="cpu", threads=run.cores)
    return replace(bundle, files=files | card_files(predictor, corpus, held_out, settings, differences))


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


def _read_fields_as(proposals: Sequence[Texts], settings: TrainingSettings) -> list[int]:
    """A field that training hardly has is read as the first of these that it does have."""
    title, keywords, abstract, research_field = fields = range(len(FIELDS))
    if settings.flat_text:
        return [abstract for _ in fields]
    rows = Counter(field for texts in proposals for field in fields if texts[field])
    fewest = _FEWEST_ROWS_OF_A_FIELD * len(proposals)
    seen = [field for field in (keywords, title, abstract, research_field) if rows[field] >= fewest]
    return [field if field in seen else seen[0] for field in fields]


def _can_stop(corpus: Corpus) -> list[bool]:
    taxonomy = corpus.slots.taxonomy
    stopped = (corpus.slot_counts[corpus.slots.endings] > 0) & ~taxonomy.is_leaf
    return [bool(np.any(stopped[level])) for level in taxonomy.level_slices]
