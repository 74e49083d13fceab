"""Keeps dev apart from training: a dev row that was also trained on would make the model overconfident."""

from collections import defaultdict

import numpy as np

from grantpath import near_copies
from grantpath.errors import InputError
from grantpath_training.corpus import Corpus
from grantpath_training.recipe import TrainingSettings

FEWEST_DEV_ROWS = 5
MOST_DEV_ROWS = 10_000


def split_off_dev(corpus: Corpus, settings: TrainingSettings) -> tuple[Corpus, Corpus]:
    """Each code gives its share and keeps an example. Near-copies stay on one side."""
    copies: defaultdict[int, list[int]] = defaultdict(list)
    for row, first in enumerate(near_copies.groups(near_copies.signatures(corpus.texts)).tolist()):
        copies[first].append(row)
    groups = list(copies.values())
    by_code: defaultdict[int, list[list[int]]] = defaultdict(list)
    for number in np.random.default_rng([settings.seed, 4]).permutation(len(groups)):
        by_code[corpus.ends[groups[number][0]][0]].append(groups[number])
    spare = [group for code in sorted(by_code) for group in by_code[code][1:]]
    wanted = int(np.clip(settings.dev_share * len(groups), FEWEST_DEV_ROWS, MOST_DEV_ROWS))
    if len(spare) < wanted:
        raise InputError(
            f"{len(groups)} different proposals for {len(by_code)} codes are too few to split off a dev set: "
            "add more, or give one with --dev"
        )
    held = {row for at in np.linspace(0, len(spare) - 1, wanted).round() for row in spare[int(at)]}
    return corpus.take(row for row in range(len(corpus)) if row not in held), corpus.take(sorted(held))


def without_copies_of(train: Corpus, dev: Corpus) -> Corpus:
    firsts = near_copies.groups(near_copies.signatures([*train.texts, *dev.texts]))
    kept = dev.take(np.flatnonzero(firsts[len(train) :] >= len(train)))
    if len(kept) < min(len(dev), FEWEST_DEV_ROWS):
        raise InputError(
            f"{len(dev) - len(kept):,} of the {len(dev):,} dev proposals are also in training, or nearly: "
            "give other ones, or leave --dev out"
        )
    return kept
