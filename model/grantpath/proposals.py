"""A proposal, checked in the same way wherever it comes from."""

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from grantpath.errors import InputError
from grantpath.messages import say

FIELDS = ("title", "keywords", "abstract", "research_field")
MAX_FIELD_CHARACTERS = 50_000
MAX_LIST_ITEMS = 200
MAX_ITEM_CHARACTERS = 250
MAX_TOP_K = 50
IDS_BELOW = 2**53  # JavaScript rounds a larger number
KEYWORD_JOINER = "; "

_ITEM = re.compile(r"(?:&#?\w++;|[^;；,，、|\r\n\t])++")  # the semicolon of &#22521; separates nothing


def split_items(typed: str) -> list[str]:
    """Cut a list at the separators that people type."""
    return [item for part in _ITEM.findall(typed) if (item := part.strip())]


def _or_string(item: Any, split: Callable[[str], list[str]]) -> BeforeValidator:
    def as_list(value: Any) -> Any:
        if value is None:
            return []
        return split(value) if isinstance(value, str) else value

    return BeforeValidator(as_list, json_schema_input_type=list[item] | str | None)


_Text = Annotated[str, Field(max_length=MAX_FIELD_CHARACTERS)]
_Item = Annotated[str, Field(max_length=MAX_ITEM_CHARACTERS)]
_Items = Annotated[list[_Item], Field(max_length=MAX_LIST_ITEMS), _or_string(_Item, split_items)]
# Only the model's taxonomy can tell the codes in a text from their names, so a text stays whole here.
_Codes = Annotated[list[_Text], Field(max_length=MAX_LIST_ITEMS), _or_string(_Text, lambda typed: [typed])]


class Proposal(BaseModel):
    """At least one of title, keywords, abstract and research_field must hold text."""

    # A misspelt field is refused: ignoring it would silently classify part of the proposal.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, strict=True)

    id: _Item | Annotated[int, Field(ge=0, lt=IDS_BELOW)] | None = None
    title: _Text | None = None
    keywords: _Items = Field(default_factory=list, description="A list, or one string with separators")
    abstract: _Text | None = None
    research_field: _Text | None = None
    declared_codes: _Codes = Field(default_factory=list, description="Checked, never used to predict")
    within: _Codes = Field(default_factory=list, description="Keep the answer inside these subtrees")
    codes: _Codes = Field(default_factory=list, description="Ignored, so that labelled rows can be sent")
    top_k: int = Field(3, ge=0, le=MAX_TOP_K, description="How many alternatives to return")
    explain: bool = Field(False, description="Add the words that speak for each path")
    similar: int = Field(0, ge=0, le=MAX_TOP_K, description="How many precedents to return from the archive")

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if not any(map(str.strip, self.texts)):
            raise ValueError(say("no_text"))
        return self

    @property
    def texts(self) -> tuple[str, str, str, str]:
        """The fields in the order of FIELDS. Evidence offsets count in these strings."""
        keywords = KEYWORD_JOINER.join(self.keywords)
        return self.title or "", keywords, self.abstract or "", self.research_field or ""


def input_error(error: ValidationError) -> InputError:
    """Name the field and the cause of the first fault, without the value."""
    fault = error.errors(include_input=False, include_url=False)[0]
    if fault["type"] == "extra_forbidden":
        # The key is the sender's text too, so it is repeated only if it looks like a field's name.
        key = str(fault["loc"][-1])
        name = key if re.fullmatch(r"[A-Za-z_]{1,20}", key) else None
        return InputError(say("unknown_field", name=name or "a key", known=list(Proposal.model_fields)), name)
    cause = str(fault.get("ctx", {}).get("error", fault["msg"]))
    if not fault["loc"]:
        return InputError(cause)
    field = str(fault["loc"][0])
    if code := {"string_too_long": "too_long", "too_long": "too_many"}.get(fault["type"]):
        return InputError(say(code, field=field, limit=fault["ctx"]["max_length"]), field)
    return InputError(say("invalid_field", field=field, cause=cause), field)


def as_proposal(value: Proposal | Mapping[str, Any]) -> Proposal:
    """Check a mapping of fields; raises InputError."""
    try:
        return Proposal.model_validate(value)
    except ValidationError as error:
        raise input_error(error) from None
