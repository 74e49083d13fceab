"""The shape of an answer. They are plain dictionaries, so they cost nothing to turn into JSON."""

from typing import Literal, NotRequired

# pydantic, which derives the API's schema from these, needs this TypedDict before Python 3.12.
from typing_extensions import TypedDict

from grantpath.errors import InputError

Verdict = Literal["agrees", "plausible", "disagrees", "unknown_code"]
ReviewReason = Literal["unfamiliar_text", "low_confidence", "declared_code_disagrees"]


class Level(TypedDict):
    """A node on a path, with the chance that the proposal belongs to it."""

    level: int
    code: str
    name: str
    probability: float


class Evidence(TypedDict):
    """A word that speaks for a path. Offsets count code points; keywords are joined with "; "."""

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
    """The check of one declared code. parts_at_level is null when the model agrees or has no path."""

    code: str
    name: str | None
    probability: float | None
    verdict: Verdict
    parts_at_level: int | None


class Answer(TypedDict):
    """What the model makes of one proposal."""

    id: str | int | None
    interdisciplinary: bool
    interdisciplinary_probability: float
    paths: list[LabelPath]
    alternatives: list[LabelPath]
    needs_review: bool
    review_reasons: list[ReviewReason]
    declared: list[Declared]
    model: str


class Problem(TypedDict):
    """An RFC 9457 problem object."""

    type: str
    title: str
    status: int
    detail: str
    field: NotRequired[str]


class Failure(TypedDict):
    """Stands in a batch's results for a proposal that could not be used."""

    id: str | int | None
    error: Problem


def failure(proposal_id: object, error: InputError) -> Failure:
    problem = Problem(type="about:blank", title="Unprocessable Content", status=422, detail=str(error))
    if error.field:
        problem["field"] = error.field
    return Failure(id=usable_id(proposal_id), error=problem)


def usable_id(value: object) -> str | int | None:
    """The id of a refused proposal may itself be the fault, and then it is not sent back."""
    if isinstance(value, str) and len(value) <= 250 and value.isprintable():
        return value
    return value if type(value) is int and 0 <= value < 2**53 else None
