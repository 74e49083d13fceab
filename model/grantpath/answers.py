"""The shape of an answer. They are plain dictionaries, so they cost nothing to turn into JSON."""

from typing import Literal, NotRequired

# pydantic, which derives the API's schema from these, needs this TypedDict before Python 3.12.
from typing_extensions import TypedDict

DECIMALS = 4  # of every probability

Verdict = Literal["agrees", "plausible", "disagrees", "unknown_code", "cannot_judge"]
ReviewReason = Literal[
    "unfamiliar_text",
    "too_little_text",
    "outside_scope",
    "low_confidence",
    "declared_code_disagrees",
    "unknown_code",
    "undeclared_discipline",
    "duplicate",
]


class Level(TypedDict):
    """A node on a path, with the chance that the proposal belongs to it."""

    level: int
    code: str
    name: str
    probability: float


class Evidence(TypedDict):
    """A term that tells a path from its rivals. Offsets count code points of the field as it was sent;
    keywords are joined with "; "."""

    word: str
    field: str
    start: int
    end: int
    weight: float


class LabelPath(TypedDict):
    """A path from the top of the tree, with the chance that a true path ends exactly at its code."""

    code: str
    probability: float
    levels: list[Level]
    evidence: NotRequired[list[Evidence]]


class Declared(TypedDict):
    """The check of one declared code. parts_at_level is null when the model agrees or cannot judge."""

    code: str
    name: str | None
    probability: float | None
    verdict: Verdict
    parts_at_level: int | None


class Desk(TypedDict):
    """A desk that a path leads to, with the probability summed over its codes."""

    name: str
    probability: float


class Precedent(TypedDict):
    """A past proposal from the archive. Its similarity runs from 0 to 1."""

    id: str | int | None
    title: str | None
    codes: list[str]
    similarity: float


class Duplicate(TypedDict):
    """Another row of the same file, with nearly the same text."""

    row: int
    id: str | int | None


class Answer(TypedDict):
    """What the model makes of one proposal.

    It has `desks` with a table of desks, `similar` when asked for, and `duplicates` for a file's near-copies.
    """

    id: str | int | None
    interdisciplinary: bool
    interdisciplinary_probability: float
    paths: list[LabelPath]
    alternatives: list[LabelPath]
    needs_review: bool
    review_reasons: list[ReviewReason]
    declared: list[Declared]
    within_probability: float | None
    review_priority: float
    undeclared_path: LabelPath | None
    undeclared_probability: float | None
    model: str
    desks: NotRequired[list[Desk]]
    similar: NotRequired[list[Precedent]]
    duplicates: NotRequired[list[Duplicate]]
