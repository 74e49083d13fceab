"""The headers that a checked file gains. They are known again when it is checked once more, or trained on."""

from collections.abc import Sequence
from functools import cache

from grantpath.files.tables.headers import fold
from grantpath.messages import Language

# The columns beside the user's table: each one's type, Chinese header, and width in a workbook.
ADDED: dict[str, tuple[type, str, int]] = {
    "predicted_codes": (str, "推荐代码", 14),
    "predicted_paths": (str, "推荐学科", 48),
    "probability": (float, "首选概率", 12),
    "interdisciplinary": (bool, "是否交叉", 16),
    "interdisciplinary_probability": (float, "交叉概率", 16),
    "verdict": (str, "核对结果", 18),
    "verdict_details": (str, "核对详情", 40),
    "needs_review": (bool, "需要复核", 14),
    "review_reasons": (str, "复核原因", 26),
    "alternatives": (str, "备选学科", 48),
    "evidence": (str, "依据词", 40),
    "error": (str, "错误", 40),
    "model": (str, "模型", 14),
    "within_probability": (float, "范围内概率", 16),
    "review_priority": (float, "复核优先级", 16),
    "undeclared_path": (str, "可能漏报的学科", 40),
    "undeclared_probability": (float, "漏报概率", 16),
    "duplicates": (str, "疑似重复的行", 24),
    "desks": (str, "推荐分管", 24),
    "similar": (str, "相似的历年申请", 48),
    "decided_codes": (str, "复核后代码", 26),
}
# The further columns of the sheets that are added.
LISTED: dict[str, tuple[type, str, int]] = {
    "rank": (int, "次序", 9),
    "source_row": (int, "原表行号", 13),
    "id": (str, "编号", 16),
    "title": (str, "项目名称", 48),
    "expected_mistakes": (float, "累计错误估计", 19),
    "status": (str, "复核状态", 20),
    "role": (str, "事项", 22),
    "desk": (str, "分管", 22),
    "transfer_to": (str, "建议转至", 22),
    "joint_with": (str, "会同评审", 22),
    "desk_load": (int, "现有申请", 14),
    "transfers_in": (int, "建议转入", 14),
    "transfers_out": (int, "建议转出", 15),
    "load_after_transfers": (int, "调整后申请", 21),
    "joint_reviews": (int, "参加会审", 15),
}
COLUMNS = ADDED | LISTED

_LONGEST = 60
_FEWEST_TELLING = 5  # a user's own table may well have `model`, `error` or `predicted_codes`


def header(name: str, language: Language) -> str:
    """The English name stays in a Chinese header, so that programs and the manual can find the column."""
    return f"{COLUMNS[name][1]} ({name})" if language == "zh" else name


def name_in(typed: str) -> str | None:
    return _names().get(fold(_numbered(typed)[0])) if 0 < len(typed) < _LONGEST else None


def added_places(headers: Sequence[str]) -> dict[str, int]:
    """In a table that was checked before, where each of the columns that it gained stands."""
    if heads_a_list(headers):
        return {}
    # Of several with one name, ours has the highest number, and stands before any that the user added later.
    in_turn = sorted(range(len(headers)), key=lambda place: (_numbered(headers[place])[1], -place))
    places = {name: place for place in in_turn if (name := name_in(headers[place])) and name in ADDED}
    telling = [place for name, place in places.items() if "_" in name]
    first = min(telling) if len(telling) >= _FEWEST_TELLING else len(headers)
    return {name: place for name, place in places.items() if place >= first or not headers[place].isascii()}


def heads_a_list(headers: Sequence[str]) -> bool:
    """Whether it is the header of a sheet that was added."""
    names = set(map(name_in, headers))
    is_of_rows = {"source_row", "review_priority"} <= names and "predicted_codes" not in names
    return is_of_rows or {"desk_load", "transfers_in"} <= names


def _numbered(typed: str) -> tuple[str, int]:
    name, _, number = typed.rpartition("_")
    return (name, int(number)) if number.isdecimal() and len(number) < 4 else (typed, 1)


@cache
def _names() -> dict[str, str]:
    """By their folded headers."""
    english = {name.replace("_", ""): name for name in COLUMNS}
    return english | {COLUMNS[name][1] + folded: name for folded, name in english.items()}
