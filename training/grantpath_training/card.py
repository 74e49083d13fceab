"""The model card: card.json for programs, and card.md for people."""

from collections import Counter
from importlib.metadata import version
from typing import Any

from grantpath import Predictor
from grantpath.bundle import CARD, as_json
from grantpath.proposals import FIELDS
from grantpath_training.calibration_set import CalibrationSet
from grantpath_training.corpus import Corpus
from grantpath_training.evaluation.outcomes import outcomes_of
from grantpath_training.evaluation.scores import scores
from grantpath_training.evaluation.summary import summary
from grantpath_training.recipe import TrainingSettings


def card_files(
    predictor: Predictor,
    train: Corpus,
    held_out: CalibrationSet,
    settings: TrainingSettings,
    differences: dict[str, float],
) -> dict[str, bytes]:
    taxonomy = train.slots.taxonomy
    dev = held_out.corpus.take(range(held_out.dev_rows))
    examples = Counter(taxonomy.codes[end] for ends in train.ends for end in ends)
    card: dict[str, Any] = {
        "description": settings.description,
        "recipe": settings.recipe,
        "grantpath_version": version("grantpath"),
        "codes_per_level": [level.stop - level.start for level in taxonomy.level_slices],
        "train_rows": len(train),
        "interdisciplinary_train_rows": int(train.flags.sum()),
        "fields_seen": [
            name for field, name in enumerate(FIELDS) if any(texts[field] for texts in train.texts)
        ],
        "flag_level": train.flag_level,
        "flag": _flag_note(train, held_out, settings),
        "codes_without_examples": [
            taxonomy.codes[n] for n in range(len(taxonomy)) if not train.slot_counts[n]
        ],
        "largest_difference_from_pytorch": float(f"{next(iter(differences.values())):.1g}"),
        "differences_by_graph": {name: float(f"{value:.1g}") for name, value in differences.items()},
        "dev_scores": {"model": predictor.model_id}
        | scores(outcomes_of(predictor, dev.proposals(), dev.ends), examples),
        "examples_per_code": {code: examples[code] for code in taxonomy.codes},
        "settings": {"recipe": settings.recipe} | settings.model_dump(mode="json", exclude={"description"}),
    }
    return {CARD: as_json(card), "card.md": _markdown(predictor.model_id, card).encode()}


def _flag_note(train: Corpus, held_out: CalibrationSet, settings: TrainingSettings) -> str:
    real = int(train.flags.sum())
    if train.has_real_flags:
        learnt = f"The flag is learnt from {real} interdisciplinary training proposals."
    else:
        source = (
            "synthetic mixtures of two proposals"
            if settings.interpolation != "none"
            else "the labels' scores"
        )
        learnt = (
            f"Training had {real} interdisciplinary proposals, too few, so the flag is learnt from {source}."
        )
    if held_out.is_real.all():
        return f"{learnt} Its threshold gives the flag's best F1 on dev."
    return (
        f"{learnt} Its probability and threshold are fitted on synthetic mixtures of dev proposals, "
        f"assuming that {settings.assumed_interdisciplinary_share:.0%} of proposals are interdisciplinary. "
        "Real ones are harder to spot than mixtures, and how many of them it finds has not been measured."
    )


def _markdown(model_id: str, card: dict[str, Any]) -> str:
    levels = " / ".join(map(str, card["codes_per_level"]))
    parts = [
        f"# {model_id}",
        card["description"],
        f"Recipe `{card['recipe']}`, trained on {card['train_rows']:,} proposals with the fields "
        f"{', '.join(card['fields_seen'])}. Codes on each level: {levels}. card.json has every setting.",
        f"## The interdisciplinary flag\n\n{card['flag']}",
        "## Scores on dev\n\nThe thresholds were chosen on these rows, so expect a little less on new ones.",
        f"```\n{summary(card['dev_scores'], None)}\n```",
    ]
    if unseen := card["codes_without_examples"]:
        parts.append(
            f"## Codes without examples\n\nOnly names and keywords lead to these: {', '.join(unseen)}."
        )
    return "\n\n".join(filter(None, parts)) + "\n"
