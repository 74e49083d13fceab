"""The check of an applicant's declared codes."""

from collections.abc import Sequence

import numpy as np

from grantpath.answers import DECIMALS, Declared, Verdict
from grantpath.decoding import LEAST_SHOWN, Probabilities
from grantpath.experience import Experience
from grantpath.taxonomy import Taxonomy

# With fewer, a true code is improbable several times as often as the threshold allows for.
ENOUGH_EXAMPLES = 10
# A second code disagrees if, the earlier codes set aside, it is this much less likely than an average code.
SECOND_CODE_RATIO = 0.4


class Judge:
    def __init__(self, taxonomy: Taxonomy, experience: Experience, disagree: float) -> None:
        self._taxonomy, self._examples, self._disagree = taxonomy, experience.examples, disagree
        self._leaves = [int(taxonomy.is_leaf[subtree].sum()) for subtree in taxonomy.subtrees]
        self._all_leaves = int(taxonomy.is_leaf.sum())

    def __call__(
        self, codes: Sequence[str], ends: Sequence[int], nodes: Probabilities, endings: Probabilities
    ) -> list[Declared]:
        """`ends` are the predicted paths. Give none if the text is too strange or thin to judge by."""
        taxonomy = self._taxonomy
        predicted = taxonomy.label_set(ends)
        checks: list[Declared] = []
        earlier: list[int] = []
        for code in codes:
            node = taxonomy.index.get(code)
            verdict: Verdict = "unknown_code" if node is None else "cannot_judge"
            name = probability = parts_at = None
            if node is not None:
                name, path = taxonomy.names[node], taxonomy.paths[node]
                if ends:
                    verdict = self._verdict(node, earlier, predicted, nodes, endings)
                if verdict != "cannot_judge":
                    probability = round(nodes.item(node), DECIMALS)
                    parts_at = next((k for k, step in enumerate(path, 1) if step not in predicted), None)
                earlier.append(node)
            checks.append(
                Declared(
                    code=code, name=name, probability=probability, verdict=verdict, parts_at_level=parts_at
                )
            )
        return checks

    def _verdict(
        self, node: int, earlier: list[int], predicted: set[int], nodes: Probabilities, endings: Probabilities
    ) -> Verdict:
        if not self._examples[node]:
            return "cannot_judge"
        if node in predicted and nodes[node] >= LEAST_SHOWN:
            return "agrees"
        if not self._is_improbable(node, earlier, nodes, endings):
            return "plausible"
        # Of a rare code, only that its whole branch is improbable means something.
        well_known = [step for step in self._taxonomy.paths[node] if self._examples[step] >= ENOUGH_EXAMPLES]
        if well_known and self._is_improbable(well_known[-1], earlier, nodes, endings):
            return "disagrees"
        return "cannot_judge"

    def _is_improbable(
        self, node: int, earlier: list[int], nodes: Probabilities, endings: Probabilities
    ) -> bool:
        if nodes[node] >= self._disagree:
            return False
        paths = self._taxonomy.paths
        rivals = [other for other in earlier if other not in paths[node] and node not in paths[other]]
        if not rivals:
            return True
        # A model that saw few second codes gives nearly all to the first, whatever else is true.
        rest = endings.astype(np.float64)
        for rival in rivals:
            rest[self._taxonomy.subtrees[rival]] = 0
        average_share = self._leaves[node] / self._all_leaves
        return bool(nodes[node] < SECOND_CODE_RATIO * average_share * rest.sum())
