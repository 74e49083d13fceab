"""What serving asks of an encoder."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from grantpath import encoders
from grantpath.errors import BundleError
from grantpath.features.tokens import Texts, Tokens

Files = Mapping[str, bytes]
Place = tuple[int, int, int]  # field, start, end

_MOST_DELETIONS = 48
_DELETION_REACH = 2000  # characters of a field; the encoders read no further


class Reading(NamedTuple):
    """What an encoder makes of a batch."""

    tokens: Tokens
    familiarity: NDArray[np.float64]  # from 0 to 1: how like the training text each proposal is
    known_tokens: NDArray[np.float64]  # about how many of its Chinese characters or words are known


class Inquiry(NamedTuple):
    """A proposal whose evidence is wanted, and the means to put questions to the model."""

    texts: Texts
    terms: list[list[Place]]  # every place of each term
    ends: Sequence[int]
    contrasts: NDArray[np.float32]  # [paths, nodes]: each path's own nodes, less those of its rivals
    outputs: Callable[[Sequence[str]], list[NDArray[Any]]]  # the graph's named outputs for this proposal
    score: Callable[[Sequence[Texts]], NDArray[np.float32]]  # the slots' probabilities for other texts

    def sum_over_terms(self, by_character: NDArray[np.float64]) -> NDArray[np.float64]:
        """[paths, characters of all fields] to [paths, terms]."""
        offsets = np.cumsum([0, *map(len, self.texts)])
        fields, starts, ends = np.array([place for term in self.terms for place in term]).T
        running = np.pad(by_character.cumsum(1), ((0, 0), (1, 0)))
        by_place = running[:, offsets[fields] + ends] - running[:, offsets[fields] + starts]
        return np.add.reduceat(by_place, np.cumsum([0, *map(len, self.terms[:-1])]), axis=1)


class Encoder(ABC):
    name: ClassVar[str]  # its module's; the graph's inputs are NAME_ids, NAME_fields and NAME_weights
    gains_from_threads: ClassVar[bool] = True
    tokens_in_a_gpu_run: ClassVar[int] = 32_768  # rows × their length
    most_tokens: int | None = None  # the longest row that its graph takes

    @classmethod
    @abstractmethod
    def load(cls, files: Files) -> Self: ...

    @abstractmethod
    def files(self) -> dict[str, bytes]:
        """What a bundle must hold for `load`."""

    @abstractmethod
    def read(self, proposals: Sequence[Texts]) -> Reading: ...

    def weigh_terms(self, inquiry: Inquiry) -> NDArray[np.float64]:
        """How much each term speaks for each path: [paths, terms].

        This way serves any encoder, at a call for each term: it is deleted, and the proposal scored again.
        """
        texts, terms = [text[:_DELETION_REACH] for text in inquiry.texts], inquiry.terms

        def promise(number: int) -> float:
            _, start, end = terms[number][0]
            return float((end - start) * len(terms[number]) ** 0.3)

        in_reach = [number for number, places in enumerate(terms) if places[0][2] <= _DELETION_REACH]
        tried = sorted(in_reach, key=promise, reverse=True)[:_MOST_DELETIONS]
        variants = [texts, *(_without(texts, terms[number]) for number in tried)]
        probabilities = inquiry.score(variants)[:, inquiry.ends].astype(np.float64).clip(1e-9, 1 - 1e-7)
        log_odds = np.log(probabilities / (1 - probabilities))
        weights = np.zeros((len(inquiry.ends), len(terms)))
        weights[:, tried] = (log_odds[0] - log_odds[1:]).T
        return weights


def load_encoder(name: str, files: Files) -> Encoder:
    if name not in {module.name for module in pkgutil.iter_modules(encoders.__path__)}:
        raise BundleError(f"this Grantpath has no encoder named {name}: upgrade Grantpath")
    import_module(f"{encoders.__name__}.{name}")  # only now, since each needs other libraries
    return {kind.name: kind for kind in Encoder.__subclasses__()}[name].load(files)


def _without(texts: Texts, places: list[Place]) -> Texts:
    rest = list(texts)
    for field, start, end in reversed(places):
        rest[field] = rest[field][:start] + rest[field][end:]
    return rest
