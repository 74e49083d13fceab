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

_UNCALIBRATED = (
    "Nothing measured this model. Its probabilities only rank the codes, and every answer goes to review."
)


def card_files(
    predictor: Predictor,
    train: Corpus,
    held_out: CalibrationSet,
    settings: TrainingSettings,
    differences: dict[str, float],
    chosen: dict[str, Any],
) -> dict[str, bytes]:
    taxonomy = train.slots.taxonomy
    dev = held_out.dev
    examples = Counter(taxonomy.codes[end] for ends in train.ends for end in ends)
    on_dev = None
    if len(dev):
        on_dev = {"model": predictor.model_id} | scores(
            outcomes_of(predictor, dev.proposals(), dev.ends), examples
        )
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
        "calibrated": bool(len(dev)),
        "flag_level": train.flag_level,
        "flag": _flag_note(train, held_out, settings),
        "codes_without_examples": [
            taxonomy.codes[n] for n in range(len(taxonomy)) if not train.slot_counts[n]
        ],
        "largest_difference_from_pytorch": float(f"{next(iter(differences.values())):.1g}"),
        "differences_by_graph": {name: float(f"{value:.1g}") for name, value in differences.items()},
        "dev_scores": on_dev,
        "examples_per_code": {code: examples[code] for code in taxonomy.codes},
        "settings": {"recipe": settings.recipe}
        | settings.model_dump(mode="json", exclude={"description"})
        | chosen,
    }
    return {CARD: as_json(card), "card.md": _markdown(predictor.model_id, card).encode()}


def _flag_note(train: Corpus, held_out: CalibrationSet, settings: TrainingSettings) -> str:
    if not len(held_out.dev):
        return "It flags nothing: without proposals, nothing says where its threshold should lie."
    real, share = int(train.flags.sum()), held_out.interdisciplinary_share
    if train.has_real_flags:
        learnt = f"The flag is learnt from {real:,} interdisciplinary training proposals."
    else:
        learnt = (
            f"Training had {real} interdisciplinary proposals, too few to learn from, so the flag follows "
            "the second likeliest discipline"
        )
        learnt += ", and what synthetic mixtures taught." if settings.mixes_for_flag else "."
    if held_out.has_real_flags:
        return f"{learnt} It flags about as many proposals as are interdisciplinary on dev: {share:.1%}."
    source = "as in training" if train.has_real_flags else "which is assumed"
    return (
        f"{learnt} Dev has too few to measure it by. Its probability and threshold are set for "
        f"{share:.0%} of proposals to be interdisciplinary, {source}; "
        "how many of them it finds is not known."
    )


def report(card: dict[str, Any]) -> str:
    """What `train` says of the model that it wrote."""
    scored = f"Scores on dev:\n{summary(card['dev_scores'], None)}" if card["calibrated"] else _UNCALIBRATED
    return f"{scored}\n\n{card['flag']}"


def _markdown(model_id: str, card: dict[str, Any]) -> str:
    source = f"{card['train_rows']:,} proposals with the fields {', '.join(card['fields_seen'])}"
    levels = " / ".join(map(str, card["codes_per_level"]))
    parts = [
        f"# {model_id}",
        card["description"],
        f"Recipe `{card['recipe']}`, trained on {source if card['train_rows'] else 'the code list alone'}. "
        f"Codes on each level: {levels}. card.json has every setting.",
        f"## The interdisciplinary flag\n\n{card['flag']}",
    ]
    if card["calibrated"]:
        parts.append("## Scores on dev")
        parts.append("The thresholds were chosen on these rows, so expect a little less on new ones.")
        parts.append(f"```\n{summary(card['dev_scores'], None)}\n```")
    else:
        parts.append(f"## Not calibrated\n\n{_UNCALIBRATED}")
    if card["train_rows"] and (unseen := card["codes_without_examples"]):
        parts.append(
            f"## Codes without examples\n\nOnly names and keywords lead to these: {', '.join(unseen)}."
        )
    return "\n\n".join(filter(None, parts)) + "\n"
