"""`grantpath train` from checked rows on: fit, calibrate, export, verify, write."""

import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

import numpy as np
import torch

from grantpath import Predictor
from grantpath.bundle import CARD, CPU_GRAPH, GRAPH, Bundle, as_json, check_destination, taxonomy_files
from grantpath.cleaning import clean_fields
from grantpath.decoding import possible_endings
from grantpath.errors import InputError
from grantpath.features.lexicon import Lexicon
from grantpath.features.tokens import regroup
from grantpath.files.labelled import Labelled
from grantpath.network.calibration import Calibrated, Calibration
from grantpath.network.tipin import Tipin
from grantpath.scoring import Scorer
from grantpath.slots import Slots
from grantpath.taxonomy import Taxonomy
from grantpath_training.calibrating import calibrate
from grantpath_training.card import card_files
from grantpath_training.checkpoints import Checkpoint
from grantpath_training.corpus import Corpus
from grantpath_training.export import export_graph, quantize, verify
from grantpath_training.lexicons import learn_lexicon
from grantpath_training.loop import Trainer, start_accelerator
from grantpath_training.mixtures import tuning_rows
from grantpath_training.operating_points import choose_thresholds
from grantpath_training.recipes.filling import Filling
from grantpath_training.settings import Settings
from grantpath_training.splitting import split_off_dev

_FEWEST_ROWS_OF_A_FIELD = 0.02


def train(
    taxonomy: Taxonomy, labelled: Labelled, dev: Labelled | None, settings: Settings, out: Path
) -> Bundle | None:
    """Write a bundle to `out`. Under torchrun only the first process does, and the others get None."""
    out = check_destination(out)
    flag_level = settings.flag_level or taxonomy.first_branching_level
    if flag_level > taxonomy.depth:
        raise InputError(f"the flag level is {flag_level}, but the taxonomy has {taxonomy.depth} levels")
    if dev is None:
        labelled, dev = split_off_dev(labelled, settings)
    slots, read_as = Slots(taxonomy), _read_fields_as(labelled, settings)
    corpus, dev_corpus = (
        Corpus(
            slots,
            flag_level,
            [regroup(clean_fields(proposal.texts), read_as) for proposal in part.proposals],
            part.ends,
        )
        for part in (labelled, dev)
    )
    accelerator = start_accelerator()

    def say(message: str) -> None:
        accelerator.print(message, file=sys.stderr)

    processes = f", in {accelerator.num_processes} processes" if accelerator.num_processes > 1 else ""
    sizes = f"{len(corpus):,} proposals, with {len(dev_corpus):,} for dev"
    say(f"Training `{settings.recipe}` on {sizes}, on {accelerator.device.type}{processes}")
    out.parent.mkdir(parents=True, exist_ok=True)
    checkpoint = Checkpoint(
        out.with_name(f"{out.name}.checkpoint"), corpus, settings, accelerator.num_processes
    )
    fitted = corpus if settings.recipe == "fast" else corpus.with_names_of_unseen_codes()
    lexicon = learn_lexicon(fitted, settings)
    filling, network = build_network(fitted, lexicon, settings, quiet=not accelerator.is_main_process)
    Trainer(network, filling.training_inputs, fitted, settings, accelerator).fit(checkpoint)
    accelerator.end_training()
    if not accelerator.is_main_process:
        return None

    say("Calibrating on dev")
    files = filling.finish() | lexicon.files() | taxonomy_files(taxonomy)
    files["inputs.json"] = as_json({"read_fields_as": read_as})
    tuning, can_stop = tuning_rows(dev_corpus, settings), _can_stop(corpus)
    calibration = Calibration(slots, flag_level, possible_endings(slots, can_stop))
    calibrate(calibration, network.to(accelerator.device), filling.featurizer, tuning)

    say("Exporting to ONNX")
    model = Calibrated(network.cpu(), calibration).eval()
    exposed, fixed_length = network.encoder.exposed_names, settings.recipe == "tipin"
    files[GRAPH] = export_graph(model, filling.featurizer, exposed, fixed_length=fixed_length)
    difference = verify(files[GRAPH], model, filling.featurizer, dev_corpus.texts)
    say(f"ONNX matches PyTorch to {difference:.0e}; choosing thresholds on dev")
    if settings.recipe == "pretrained" and settings.int8:
        files[CPU_GRAPH] = quantize(files[GRAPH])
    scores = Scorer(Bundle(out.name, files), "auto", None)(tuning.corpus.texts)
    examples = corpus.slot_counts[slots.endings].astype(int).tolist()
    files["calibration.json"] = as_json(choose_thresholds(tuning, scores, can_stop, examples).model_dump())

    predictor = Predictor(Bundle(out.name, files | {CARD: b"{}"}))
    bundle = Bundle(
        out.name, files | card_files(predictor, corpus, tuning, dev.proposals, settings, difference)
    )
    bundle.write(out)
    checkpoint.path.unlink(missing_ok=True)
    return bundle


def build_network(
    corpus: Corpus, lexicon: Lexicon, settings: Settings, *, quiet: bool
) -> tuple[Filling, Tipin]:
    torch.manual_seed(settings.seed)
    recipe = import_module(f"grantpath_training.recipes.{settings.recipe}")  # each needs other libraries
    filling: Filling = recipe.prepare(corpus, lexicon, settings, quiet=quiet)
    sizes = settings.model_dump(include={"width", "heads", "dropout", "flat_head"})
    sizes.update(flag_level=corpus.flag_level, has_real_flags=corpus.has_real_flags)
    return filling, Tipin(filling.encoder, corpus.slots, **sizes)


def _read_fields_as(labelled: Labelled, settings: Settings) -> list[int]:
    """A field that training hardly has is read as the first of these that it does have."""
    if settings.flat_text:
        return [2] * 4
    rows = Counter(
        field for proposal in labelled.proposals for field, text in enumerate(proposal.texts) if text
    )
    seen = [
        field for field in (1, 0, 2, 3) if rows[field] >= _FEWEST_ROWS_OF_A_FIELD * len(labelled.proposals)
    ]
    return [field if field in seen else seen[0] for field in range(4)]


def _can_stop(corpus: Corpus) -> list[bool]:
    taxonomy = corpus.slots.taxonomy
    stopped = (corpus.slot_counts[corpus.slots.endings] > 0) & ~taxonomy.is_leaf
    return [bool(np.any(stopped[level])) for level in taxonomy.level_slices]
