"""The columns that a checked spreadsheet gains, in the language of its own headers."""

import re
from collections.abc import Iterable
from typing import Any, cast

from grantpath.answers import Answer, Declared, LabelPath
from grantpath.files.cells import HAN
from grantpath.files.tables.table import Table
from grantpath.messages import Language, term, translated
from grantpath.problems import Failure, Problem

# Each column's type, its Chinese header, and its width in a workbook.
COLUMNS: dict[str, tuple[type, str, int]] = {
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
}
_ADDED_HEADER = re.compile(rf"(.*\(|)({'|'.join(COLUMNS)})\)?(_\d+)?")


class AddedColumns:
    def __init__(self, table: Table, *, for_people: bool = True) -> None:
        read = "".join(column.header for columns in table.fields.values() for column in columns)
        self.language: Language = "zh" if for_people and HAN.search(read) else "en"
        # The English name stays in a Chinese header, so that programs and the manual can find the column.
        names = [self._both(chinese, name) for name, (_, chinese, _) in COLUMNS.items()]
        self.header = distinct(names, taken=table.header.names)
        self._unchecked = translated("row_not_checked", {}, self.language)

    def cells(self, result: Answer | Failure) -> list[Any]:
        if "error" not in result:
            return list(map(self._answer(result).get, COLUMNS))
        cause = self._cause(cast(Failure, result)["error"])
        return [cause if name == "error" else None for name in COLUMNS]

    def _cause(self, problem: Problem) -> str:
        if self.language == "en":
            return problem["detail"]
        return self._both(translated(problem["code"], problem["params"], "zh"), problem["detail"])

    def _answer(self, answer: Answer) -> dict[str, Any]:
        paths = answer["paths"]
        return {
            "predicted_codes": "; ".join(path["code"] for path in paths),
            "predicted_paths": "; ".join(map(_path, paths)),
            "probability": paths[0]["probability"] if paths else None,
            "interdisciplinary": answer["interdisciplinary"],
            "interdisciplinary_probability": answer["interdisciplinary_probability"],
            "verdict": "; ".join(self._term(declared["verdict"]) for declared in answer["declared"]),
            "verdict_details": "; ".join(map(self._declared, answer["declared"])) or self._unchecked,
            "needs_review": answer["needs_review"],
            "review_reasons": "; ".join(map(self._term, answer["review_reasons"])),
            "alternatives": "; ".join(map(_path, answer["alternatives"])),
            "evidence": "; ".join(_evidence(path) for path in paths if path.get("evidence")),
            "model": answer["model"],
            "within_probability": answer["within_probability"],
        }

    def _both(self, chinese: str, english: str) -> str:
        return f"{chinese} ({english})" if self.language == "zh" else english

    def _term(self, name: str) -> str:
        return self._both(term(name, "zh"), name)

    def _declared(self, declared: Declared) -> str:
        facts = [] if declared["probability"] is None else [f"{declared['probability']:.0%}"]
        if level := declared["parts_at_level"]:
            facts.append(translated("parts_at_level", {"level": level}, self.language))
        named = f"{declared['code']} {declared['name'] or ''}".rstrip()
        return f"{named} ({', '.join(facts)})" if facts else named


def added_headers(table: Table) -> set[str]:
    """In a file that was checked before, the headers that it gained."""
    found = set(filter(_ADDED_HEADER.fullmatch, table.header.names))
    return found if any("predicted_codes" in header for header in found) else set()


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, numbered where they repeat: a checked file may be checked again."""
    used = set(map(str.casefold, taken))  # an Excel table tells no case apart
    found = []
    for name in names:
        unique, copy = name, 1
        while unique.casefold() in used:
            copy += 1
            unique = f"{name}_{copy}"
        used.add(unique.casefold())
        found.append(unique)
    return found


def _path(path: LabelPath) -> str:
    names = " > ".join([level["name"] for level in path["levels"]])
    return f"{path['code']} {names} ({path['probability']:.0%})"


def _evidence(path: LabelPath) -> str:
    return f"{path['code']}: {', '.join(dict.fromkeys(item['word'] for item in path['evidence']))}"
