"""Splits a dev set off the training rows."""

from collections import defaultdict

import numpy as np

from grantpath.errors import InputError
from grantpath.files.labelled import Labelled
from grantpath_training.settings import Settings

FEWEST_DEV_ROWS = 5
MOST_DEV_ROWS = 10_000


def split_off_dev(labelled: Labelled, settings: Settings) -> tuple[Labelled, Labelled]:
    """Each code gives its share and keeps an example. Copies of a text stay on one side, since a
    dev row that was also trained on would make the model overconfident."""
    copies: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for row, proposal in enumerate(labelled.proposals):
        copies[proposal.texts].append(row)
    groups = list(copies.values())
    by_code: defaultdict[int, list[list[int]]] = defaultdict(list)
    for number in np.random.default_rng([settings.seed, 4]).permutation(len(groups)):
        by_code[labelled.ends[groups[number][0]][0]].append(groups[number])
    spare = [group for code in sorted(by_code) for group in by_code[code][1:]]
    wanted = int(np.clip(settings.dev_share * len(groups), FEWEST_DEV_ROWS, MOST_DEV_ROWS))
    if len(spare) < wanted:
        raise InputError(
            f"{len(groups)} different proposals for {len(by_code)} codes are too few to split off a dev set: "
            "add more, or give one with --dev"
        )
    held = {row for at in np.linspace(0, len(spare) - 1, wanted).round() for row in spare[int(at)]}

    def part(rows: list[int]) -> Labelled:
        return Labelled([labelled.proposals[row] for row in rows], [labelled.ends[row] for row in rows], [])

    return part([row for row in range(len(labelled.ends)) if row not in held]), part(sorted(held))
