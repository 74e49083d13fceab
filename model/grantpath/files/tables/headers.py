"""Which field a header names, as people write headers."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from grantpath.errors import InputError
from grantpath.files.cells import HAN
from grantpath.messages import say
from grantpath.proposals import FIELDS

LEVELS = range(1, 7)
_LONGEST = 100
_BRACKETS = re.compile(r"[(\[【]([^()\[\]【】]*)[)\]】]")


class Rank(IntEnum):
    """Of the columns that match one field, those of the lowest rank are read."""

    CHOSEN = 0
    EXACT = 1
    REMARKED = 2  # 项目名称（必填）, Title-题名
    SECOND_CHOICE = 3
    LAST_RESORT = 4


class Match(NamedTuple):
    field: str
    rank: Rank


@dataclass(frozen=True, eq=False)
class Layout:
    """A kind of file."""

    headers: Mapping[str, str]  # for each field, a pattern on folded text; each `>` starts a lesser choice
    needs: Sequence[Sequence[str]]  # one field from each group
    cue: str  # in lower case: a further header row has it, and it is quick to look for

    def match(self, header: str) -> Match | None:
        whole = self._match(fold(header))
        if whole and whole.rank == Rank.EXACT:
            return whole
        plain = unicodedata.normalize("NFKC", header[:_LONGEST])
        bare, remarks = _BRACKETS.sub("", plain), _BRACKETS.findall(plain)
        if (found := self._match(fold(bare))) and "code" in found.field and _NAMES.search("".join(remarks)):
            return None  # 申请代码（名称） holds no codes
        chinese, english = re.sub("[A-Za-z]", "", bare), HAN.sub("", bare)
        parts = filter(None, (self._match(fold(part)) for part in (chinese, english, *remarks)))
        # A part must name its field outright: 负责人 (Name) is no title.
        found = found or next((part for part in parts if part.rank == Rank.EXACT), None)
        remarked = found and Match(found.field, max(found.rank, Rank.REMARKED))
        return min(filter(None, (whole, remarked)), key=lambda match: match.rank, default=None)

    @cached_property
    def needed(self) -> set[str]:
        return {field for group in self.needs for field in group}

    def lacks(self, fields: Iterable[str]) -> int:
        return sum(set(group).isdisjoint(fields) for group in self.needs)

    def check_fields(self, columns: Mapping[str, str]) -> None:
        for field in columns.values():
            if field and field not in self.headers:
                known = [name for name in self.headers if not re.match(r"level[2-9]", name)]
                raise InputError(say("unknown_field", name=field[:30], known=known), "column")

    @cached_property
    def _patterns(self) -> list[tuple[Match, re.Pattern[str]]]:
        return [
            (Match(field, rank), re.compile(choices[place]))
            for place, rank in enumerate((Rank.EXACT, Rank.SECOND_CHOICE, Rank.LAST_RESORT))
            for field, patterns in self.headers.items()
            if len(choices := patterns.split(">")) > place
        ]

    def _match(self, folded: str) -> Match | None:
        return next((match for match, pattern in self._patterns if pattern.fullmatch(folded)), None)


def column_map(pairs: Sequence[str]) -> dict[str, str]:
    """From options of the form HEADER=FIELD."""
    if not all("=" in pair for pair in pairs):
        raise InputError(say("column_syntax"), "column")
    return {header: field.strip() for header, _, field in (pair.rpartition("=") for pair in pairs)}


@lru_cache(maxsize=2**14)
def fold(header: str) -> str:
    """Case, width, spaces, punctuation and traditional characters do not tell headers apart."""
    folded = re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header[:_LONGEST]).casefold())
    return folded if folded.isascii() else str(_simplifier().convert(folded))


def ordinal(header: str) -> int:
    """Which of a proposal's codes it heads. The first routes the proposal, wherever its column stands."""
    found = re.search(r"(?<!\d)[1-9一二三](?![\d级])|[次副辅]|second", fold(header))
    return int(unicodedata.numeric(found[0][0], 2)) if found else 1


@cache
def _simplifier() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


def _by_level(kind: str, chinese: str) -> dict[str, str]:
    return {
        f"level{level}_{kind}": f"(level|l){level}{kind}|{kind}(level|l){level}"
        f"|[{level}{'一二三四五六'[level - 1]}]级(申请|学科)?{chinese}"
        for level in LEVELS
    }


_NAMES = re.compile("^(代码)?名称$|^name$", re.IGNORECASE)
_NUMBERED = r"[\d一二三]?"
_OF = "(project|proposal|application|award|grant|article|document)?"
_IN_LANGUAGE = "(中文|英文|english|chinese|en|zh|cn)"
_LEVEL_CODES = _by_level("code", "(代码|编码)")
_PROPOSAL = {
    "id": f"{_OF}id|(项目|申请|申请书|课题)?编号|(项目)?(受理|申请)编?号|(项目)?批准号"
    f">{_OF}(number|no|reference)>序号",
    "title": f"{_OF}title|(project|proposal)name|(项目|课题|中文|论文)?(标题|题目|题名)|篇名"
    "|(申请|申报|研究|立项)?(项目|课题|计划)(中文)?名称?|中文项目名称"
    f">英文(项目)?(名称|标题|题目|题名)|项目英文名称|{_IN_LANGUAGE}{_OF}title|title{_IN_LANGUAGE}"
    ">name|名称",
    "keywords": f"({_OF}|author)keywords?{_NUMBERED}|(项目)?(中文)?(关键[词字]|主题词){_NUMBERED}"
    ">.{1,8}(关键[词字]|keywords)|(关键[词字]|keywords).{1,8}",
    "abstract": f"{_OF}abstract(text)?|(项目|申请|申请书|内容)?(中文)?摘要"
    f">{_OF}(summary|description|objectives?)|(项目|课题)?简介|(?!.*(意见|评审)).{{1,5}}摘要|摘要[\\d一二三]"
    f"|{_IN_LANGUAGE}abstract|abstract{_IN_LANGUAGE}",
    "research_field": "research(field|area|direction)s?|(主要)?研究(方向|领域)",
    "declared_codes": f"(declared|application)codes?{_NUMBERED}"
    f"|(第.|主要?|次要?|副|辅助?)?(申请|申报|学科)+代码{_NUMBERED}",
    "codes": f"(true)?(code|label)s?{_NUMBERED}|(真实|正确|最终|核定)?代码{_NUMBERED}|标签",
    "decided_codes": r"(decidedcodes?|复核后代码)\d*",
    **_LEVEL_CODES,
}
_PROPOSAL_CUE = "title|abstract|keyword|名[称稱]|[题題][目名]|[标標][题題]|摘要|[关關][键鍵]"
LEVEL_CODES = list(_LEVEL_CODES)
PROPOSALS = Layout(
    {**_PROPOSAL, "within": "within|限定范围", "top_k": "topk", "explain": "explain"}, [FIELDS], _PROPOSAL_CUE
)
LABELLED = Layout(
    {**_PROPOSAL, "year": "(call|fiscal|award|start)?year|fy|(批准|立项|申请|申报|资助|项目)?年[度份]?"},
    [FIELDS],
    _PROPOSAL_CUE,
)
CODE_WORD, NAME_WORD = "(code|number|notation|no|id|代码|编码|编号|分类号)", "(name|label|title|名称)"
TAXONOMY = Layout(
    {
        "parent": f"(parent|broader).*{CODE_WORD}|(上一?级|父).*[代编][码号]|parent|pid|上级|父级"
        ">(parent|broader|上一?级|父).*",
        **_LEVEL_CODES,
        **_by_level("name", "(名称|学科)"),
        "code": f"code|notation|(申请|学科|分类)?(代码|编码)>.*{CODE_WORD}",
        "name": f"name|(pref)?label|(申请代码|代码|学科|分类|中文)?名称>.*{NAME_WORD}|学科",
        "level": "level|depth|层级|级别|级次",
        "children": "children|子节点",
        "keywords": "keywords?|关键[词字]",
    },
    [["code", *LEVEL_CODES]],
    "code|[代编編][码碼]",
)
DESKS = Layout(
    {
        "code": "(?!.*(desk|panel|exc|处|组|除|不含)).*(codes?|代码|编码)\\d?|subtrees?|prefix(es)?",
        "desk": "desks?(name)?|分管"
        ">(review|responsible|programme|program)?(panel|programme|program|officer|division|team|unit)(name)?"
        "|(科学|分管|受理|负责|主管|项目|学科|评审|专家)?(处室?|科室|部门|组|学部|主任|主管|负责人|经办人)(名称)?",
        "name": "(code|subject|discipline|field)name|(申请)?(代码|学科)名称|notes?|remarks?|备注|说明|序号",
    },
    [["code"], ["desk"]],
    "code|代码",
)
CODE_MAP = Layout(
    {
        "old": "old(code)?|from|[旧原](申请|学科)?代码>(old|previous|former|source|[旧原]).*(code|代码)",
        "new": "new(codes?)?|to|[新现](申请|学科)?代码>(new|current|target|[新现]).*(codes?|代码)",
    },
    [["old"], ["new"]],
    "code|代码",
)
