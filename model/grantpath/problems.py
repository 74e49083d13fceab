"""What stands in place of an answer: a problem object, alone or in a batch's results."""

from typing import NotRequired

# pydantic, which derives the API's schema from these, needs this TypedDict before Python 3.12.
from typing_extensions import TypedDict

from grantpath.errors import InputError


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
