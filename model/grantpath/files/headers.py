"""Which column holds which field, under the headers that people write."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grantpath.errors import InputError
from grantpath.proposals import FIELDS

LEVELS = range(1, 7)


class Match(NamedTuple):
    field: str
    rank: int  # of the columns that match one field, only those of the lowest rank are read


@dataclass(frozen=True)
class Layout:
    """A kind of file. A field's headers are a pattern on folded text; `>` starts the second choices."""

    headers: Mapping[str, str]
    needs: Sequence[Sequence[str]]  # one field from each group
    repeatable: Sequence[str] = ()

    def match(self, header: Sequence[str], columns: Mapping[str, str]) -> dict[str, list[int]]:
        """For each field that the header has, its columns. `columns` maps further headers to fields."""
        chosen = {fold(name): field for name, field in columns.items()}
        found: defaultdict[Match, list[int]] = defaultdict(list)
        for place, name in enumerate(header):
            if fold(name) in chosen:
                found[Match(chosen[fold(name)], -1)].append(place)
            elif match := self._match(name):
                found[match].append(place)
        return {match.field: found[match] for match in sorted(found, key=lambda m: -m.rank) if match.field}

    def _match(self, name: str) -> Match | None:
        # "项目名称（必填）" and "标题 (title)" are matched without their brackets if they must be.
        bare = re.sub(r"[(（\[【][^()（）\[\]【】]*[)）\]】]", "", name[:100])
        for penalty, spelling in enumerate((fold(name), fold(bare))):
            for field, choices in self.headers.items():
                for rank, pattern in enumerate(choices.split(">")):
                    if re.fullmatch(pattern, spelling):
                        return Match(field, 2 * rank + penalty)
        return None

    def missing(self, fields: Mapping[str, object]) -> list[str]:
        return [" or ".join(_plain(group)) for group in self.needs if fields.keys().isdisjoint(group)]

    def check_fields(self, columns: Mapping[str, str]) -> None:
        for field in columns.values():
            if field and field not in self.headers:
                known = ", ".join(_plain(self.headers))
                raise InputError(f"{field} is not a field; the fields are {known}", "column")


def column_map(pairs: Sequence[str]) -> dict[str, str]:
    """From options of the form HEADER=FIELD."""
    if not all("=" in pair for pair in pairs):
        raise InputError("column: write it as HEADER=FIELD, such as 课题简述=abstract", "column")
    return {header: field.strip() for header, _, field in (pair.rpartition("=") for pair in pairs)}


def fold(header: str) -> str:
    """Case, width, spaces and punctuation do not tell headers apart."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header[:100]).casefold())


def _plain(fields: Iterable[str]) -> list[str]:
    return [name for name in fields if not name.startswith("level")]


def _by_level(kind: str, chinese: str) -> dict[str, str]:
    return {
        f"level{level}_{kind}": f"level{level}{kind}|{'一二三四五六'[level - 1]}级(申请|学科)?{chinese}"
        for level in LEVELS
    }


_NUMBERED = r"[\d一二三]?"
_OF = "(project|proposal|application|award|grant)?"
_LEVEL_CODES = _by_level("code", "(代码|编码)")
_PROPOSAL = {
    "id": f"{_OF}id|(项目|申请|申请书|课题)?编号|(项目)?(受理|申请)编?号|(项目)?批准号>{_OF}(number|no)|序号",
    "title": f"{_OF}title|(project|proposal)name|(项目|课题|中文|论文)?(标题|题目|题名)"
    "|(项目|课题)(中文)?名称|(中文|申请)项目名称>name|名称|英文(项目)?(名称|标题|题目)|项目英文名称",
    "keywords": f"{_OF}keywords?{_NUMBERED}|(项目)?(中文)?(关键[词字]|主题词){_NUMBERED}>英文关键[词字]",
    "abstract": f"{_OF}abstract|(项目|申请|申请书|内容)?(中文)?摘要"
    f">{_OF}(summary|description)|(项目)?(英文摘要|简介)",
    "research_field": "research(field|area|direction)s?|(主要)?研究(方向|领域)",
    "declared_codes": f"(declared|application)codes?{_NUMBERED}|(第.)?(申请|申报|学科)代码{_NUMBERED}",
    **_LEVEL_CODES,
}
PROPOSALS = Layout(
    {**_PROPOSAL, "within": "within|限定范围", "top_k": "topk", "explain": "explain"},
    needs=[FIELDS],
    repeatable=["keywords", "declared_codes", "within"],
)
LABELLED = Layout(
    {**_PROPOSAL, "codes": f"(true)?(code|label)s?{_NUMBERED}|(真实|正确|最终|核定)?代码{_NUMBERED}|标签"},
    needs=[FIELDS, ["codes", "declared_codes", *_LEVEL_CODES]],
    repeatable=["keywords", "declared_codes", "codes"],
)
TAXONOMY = Layout(
    {
        "code": "(discipline|subject)?code|(申请|学科|分类)?(代码|编码)>id|编号",
        "name": "(discipline|subject)?name|(申请代码|代码|学科|分类|中文)?名称>label|title|学科",
        "parent": "parentcode|(上一?级|父).*[代编]码>parent(id)?|上级|父级>(parent|broader|上一?级|父).*",
        "children": "children|子节点",
        "keywords": "keywords?|关键[词字]",
        **_LEVEL_CODES,
        **_by_level("name", "(名称|学科)"),
    },
    needs=[["code", "level1_code"], ["name", "level1_name"]],
    repeatable=["keywords"],
)
CODE_MAP = Layout(
    {"old": "old(code)?|from|[旧原](申请|学科)?代码", "new": "new(codes?)?|to|[新现](申请|学科)?代码"},
    needs=[["old"], ["new"]],
)
