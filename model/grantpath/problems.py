"""What stands in place of an answer: a problem object, alone or in a batch's results."""

from typing import NotRequired

# pydantic, which derives the API's schema from these, needs this TypedDict before Python 3.12.
from typing_extensions import TypedDict

from grantpath.errors import InputError
from grantpath.messages import Message, Parameter, as_message
from grantpath.proposals import IDS_BELOW, MAX_ITEM_CHARACTERS


class Problem(TypedDict):
    """An RFC 9457 problem object. Its code and params are stable; the wording of its detail is not."""

    type: str
    title: str
    status: int
    detail: str
    code: str
    params: dict[str, Parameter]
    field: NotRequired[str]


class Failure(TypedDict):
    """Stands in a batch's results for a proposal that could not be used."""

    id: str | int | None
    error: Problem


def problem(status: int, title: str, detail: Message, field: str | None = None) -> Problem:
    found = Problem(
        type="about:blank", title=title, status=status, detail=detail, code=detail.code, params=detail.params
    )
    if field:
        found["field"] = field
    return found


def failure(proposal_id: object, error: InputError) -> Failure:
    detail = as_message(str(error), "invalid_input")
    return Failure(
        id=usable_id(proposal_id), error=problem(422, "Unprocessable Content", detail, error.field)
    )


def usable_id(value: object) -> str | int | None:
    """The id of a refused proposal may itself be the fault, and then it is not sent back."""
    if isinstance(value, str) and len(value) <= MAX_ITEM_CHARACTERS and value.isprintable():
        return value
    return value if type(value) is int and 0 <= value < IDS_BELOW else None
