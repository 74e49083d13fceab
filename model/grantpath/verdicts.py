"""The check of an applicant's declared codes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grantpath.answers import DECIMALS, Declared, Verdict
from grantpath.decoding import LEAST_SHOWN, Probabilities
from grantpath.experience import Experience
from grantpath.taxonomy import Taxonomy

# With fewer, a true code is improbable several times as often as the threshold allows for.
ENOUGH_EXAMPLES = 10
# A second code disagrees if, the earlier codes set aside, it is this much less likely than an average code.
SECOND_CODE_RATIO = 0.4
# What is assumed of applicants before their text is read: how often a code is wrong, and how.
MISTAKE_RATE = 0.1
_SIBLING_MISTAKES = 0.5  # the others fall anywhere; either kind falls on a code as often as it is used


class Prediction(NamedTuple):
    """What the model makes of one text, over the whole tree."""

    nodes: Probabilities
    endings: Probabilities
    labels: set[int]  # the nodes on its paths; empty if the text is too strange or thin to judge by


class Judge:
    def __init__(self, taxonomy: Taxonomy, experience: Experience, disagree: float) -> None:
        self._taxonomy, self._examples, self._disagree = taxonomy, experience.examples, disagree
        self._shares = experience.prior[: len(taxonomy)].astype(np.float64)
        leaves = np.array([taxonomy.is_leaf[subtree].sum() for subtree in taxonomy.subtrees])
        self._leaf_shares = (leaves / taxonomy.is_leaf.sum()).tolist()
        # Siblings are numbered together, and so one slice. A node's siblings have this share of the codes.
        parents = taxonomy.parents
        bounds = zip(
            parents.searchsorted(parents, "left"), parents.searchsorted(parents, "right"), strict=True
        )
        self._families = [slice(*own) for own in bounds]
        others = np.bincount(parents + 1, self._shares)[parents + 1] - self._shares
        self._over_siblings_share = np.where(others > 1e-9, 1 / others.clip(min=1e-9), 0)

    def __call__(self, codes: Sequence[str], prediction: Prediction) -> tuple[list[Declared], float]:
        """Each code's check, and the chance that any of them is wrong."""
        taxonomy = self._taxonomy
        checks: list[Declared] = []
        earlier: list[int] = []
        all_right = 1.0
        for code in codes:
            check = Declared(
                code=code, name=None, probability=None, verdict="unknown_code", parts_at_level=None
            )
            checks.append(check)
            if (node := taxonomy.index.get(code)) is None:
                all_right = 0
                continue
            rest = self._rest(node, earlier, prediction)
            check["name"], check["verdict"] = taxonomy.names[node], self._verdict(node, rest, prediction)
            earlier.append(node)
            all_right *= (
                self._chance_right(node, rest, prediction) if self._examples[node] else 1 - MISTAKE_RATE
            )
            if check["verdict"] != "cannot_judge":
                check["probability"] = round(prediction.nodes.item(node), DECIMALS)
                levels = enumerate(taxonomy.paths[node], 1)
                check["parts_at_level"] = next(
                    (k for k, step in levels if step not in prediction.labels), None
                )
        return checks, 1 - all_right

    def odds_wrong(self, node: int, others: list[int], prediction: Prediction) -> float:
        """Of one of a proposal's codes, if the others are right."""
        right = self._chance_right(node, self._rest(node, others, prediction), prediction)
        return (1 - right) / max(right, 1e-12)

    def _rest(self, node: int, earlier: list[int], prediction: Prediction) -> float | None:
        """For a second code, the probability that the earlier ones leave to all others; None for a first.

        A model that saw few second codes gives nearly all to the first, whatever else is true.
        """
        paths = self._taxonomy.paths
        rivals = [other for other in earlier if other not in paths[node] and node not in paths[other]]
        if not rivals:
            return None
        rest = prediction.endings.astype(np.float64)
        for rival in rivals:
            rest[self._taxonomy.subtrees[rival]] = 0
        return float(rest.sum())

    def _verdict(self, node: int, rest: float | None, prediction: Prediction) -> Verdict:
        if not prediction.labels or not self._examples[node]:
            return "cannot_judge"
        if node in prediction.labels and prediction.nodes[node] >= LEAST_SHOWN:
            return "agrees"
        if not self._is_improbable(node, rest, prediction):
            return "plausible"
        # Of a rare code, only that its whole branch is improbable means something.
        well_known = [step for step in self._taxonomy.paths[node] if self._examples[step] >= ENOUGH_EXAMPLES]
        if well_known and self._is_improbable(well_known[-1], rest, prediction):
            return "disagrees"
        return "cannot_judge"

    def _is_improbable(self, node: int, rest: float | None, prediction: Prediction) -> bool:
        chance = prediction.nodes.item(node)
        is_unlikely_second = rest is None or chance < SECOND_CODE_RATIO * self._leaf_shares[node] * rest
        return chance < self._disagree and is_unlikely_second

    def _chance_right(self, node: int, rest: float | None, prediction: Prediction) -> float:
        """Bayes' rule: how likely the code is to be declared because it is true, and by mistake."""
        nodes, family, share = prediction.nodes, self._families[node], self._shares.item(node)
        # The probabilities add up to the expected number of codes, and one of them was declared.
        level = self._taxonomy.level_slices[len(self._taxonomy.paths[node]) - 1]
        total = max(1.0, float(nodes[level].sum()))
        as_true = nodes.item(node) / max(total if rest is None else rest, 1e-12)
        by_sibling = float(nodes[family] @ self._over_siblings_share[family])
        by_sibling -= nodes.item(node) * self._over_siblings_share.item(node)
        as_mistake = share * (1 - _SIBLING_MISTAKES + _SIBLING_MISTAKES * max(by_sibling, 0) / total)
        right = (1 - MISTAKE_RATE) * as_true
        return right / (right + MISTAKE_RATE * as_mistake)
