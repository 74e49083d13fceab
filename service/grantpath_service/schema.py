"""The OpenAPI description of bodies that the routes read and write for themselves."""

from typing import Any, Literal, NotRequired

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from grantpath.answers import Answer
from grantpath.problems import Failure
from grantpath.proposals import FIELDS, Proposal
from grantpath_service.problems import MEDIA_TYPE, STATUSES, Reason
from grantpath_service.settings import MAX_BATCH_PROPOSALS


class Results(TypedDict):
    """One result for each proposal, in order."""

    results: list[Answer | Failure]


class Discipline(TypedDict):
    code: str
    name: str
    parent: str | None
    level: int
    examples: int
    desk: NotRequired[str | None]


class Tree(TypedDict):
    """The model's taxonomy, parents before children. The top-level disciplines are those at flag_level.

    A node's examples are the training examples at it or under it. With a table of desks, it has its desk.
    """

    model: str
    calibrated: bool
    has_archive: bool
    flag_level: int
    nodes: list[Discipline]


@with_config(ConfigDict(extra="allow"))
class Card(TypedDict):
    """The model card, with the device that is really in use.

    A model from the code list alone is not calibrated: its probabilities only rank, and dev_scores is null.
    """

    model: str
    calibrated: bool
    device: Literal["cpu", "cuda"]


class Status(TypedDict):
    status: Literal["ok"]


_EXAMPLE = {
    "id": "2027-0001",
    "title": "面向遗传变异的深度挖掘算法",
    "keywords": ["遗传变异", "深度学习"],
    "abstract": "本项目利用深度神经网络分析全基因组测序数据，识别与复杂疾病相关的遗传变异。",
}

PROPOSAL = Proposal.model_json_schema() | {
    "anyOf": [{"required": [name]} for name in FIELDS],
    "examples": [_EXAMPLE],
}
BATCH = {
    "title": "Batch",
    "type": "object",
    "required": ["proposals"],
    "additionalProperties": False,
    "properties": {
        "proposals": {
            "type": "array",
            "maxItems": MAX_BATCH_PROPOSALS,
            "items": {"anyOf": [PROPOSAL, {"description": "Anything else gets a Failure in its place."}]},
        }
    },
    "examples": [{"proposals": [_EXAMPLE]}],
}

BODY_FAULTS: tuple[Reason, ...] = ("stalled", "too_large", "compressed", "invalid_input", "overloaded")


def json_body(schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def problems(*reasons: Reason) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        STATUSES[reason][0]: {"description": STATUSES[reason][1], "content": content} for reason in reasons
    }
