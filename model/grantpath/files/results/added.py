"""The columns that a checked spreadsheet gains, in the language of its own headers."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from grantpath.answers import Answer, Declared, Duplicate, LabelPath, Precedent
from grantpath.files.calls.summary import shows_undeclared
from grantpath.files.cells import HAN
from grantpath.files.checking import Checked
from grantpath.files.tables.own_headers import ADDED, header
from grantpath.files.tables.table import Table
from grantpath.messages import Language, term, translated
from grantpath.problems import Failure, Problem


def language_of(table: Table) -> Language:
    read = "".join(column.header for columns in table.fields.values() for column in columns)
    return "zh" if HAN.search(read) else "en"


class AddedColumns:
    """In a file that was checked before, those that it has are filled in afresh, and its decisions stay."""

    def __init__(self, table: Table, start: int, language: Language | None = None) -> None:
        """New columns begin at the place `start`."""
        self._table = table
        self.language = language or language_of(table)
        earlier = {name: place for name, place in table.added_places.items() if name != "decided_codes"}
        for column in table.fields.get("decided_codes", ()):
            if column.place < len(table.header.names):
                earlier["decided_codes"] = column.place
        self.new = {name: place for place, name in enumerate((n for n in ADDED if n not in earlier), start)}
        self.places = earlier | self.new
        self.header = distinct((header(name, self.language) for name in self.new), taken=table.header.names)
        self._unchecked = translated("row_not_checked", {}, self.language)

    def cells(self, item: Checked) -> dict[str, Any]:
        """By the column's name."""
        row, _, result = item
        if "error" in result:
            cells = dict.fromkeys(ADDED) | {"error": self._cause(cast(Failure, result)["error"])}
        else:
            cells = self._answer(result)
        cells["decided_codes"] = self._table.checking.decision(row)
        return cells

    def beside(self, own: Sequence[Any], item: Checked) -> list[Any]:
        """The row's own cells, which reach up to the new columns, with the answers in their places."""
        line = [*own, *[None] * len(self.new)]
        for name, cell in self.cells(item).items():
            line[self.places[name]] = cell
        return line

    def term(self, name: str) -> str:
        return self._both(term(name, "zh"), name)

    def _cause(self, problem: Problem) -> str:
        if self.language == "en":
            return problem["detail"]
        return self._both(translated(problem["code"], problem["params"], "zh"), problem["detail"])

    def _answer(self, answer: Answer) -> dict[str, Any]:
        paths, undeclared = answer["paths"], answer["undeclared_path"]
        desks = answer.get("desks", ())
        return {
            "predicted_codes": "; ".join(path["code"] for path in paths),
            "predicted_paths": "; ".join(map(_path, paths)),
            "probability": paths[0]["probability"] if paths else None,
            "interdisciplinary": answer["interdisciplinary"],
            "interdisciplinary_probability": answer["interdisciplinary_probability"],
            "verdict": "; ".join(self.term(declared["verdict"]) for declared in answer["declared"]),
            "verdict_details": "; ".join(map(self._declared, answer["declared"])) or self._unchecked,
            "needs_review": answer["needs_review"],
            "review_reasons": "; ".join(map(self.term, answer["review_reasons"])),
            "alternatives": "; ".join(map(_path, answer["alternatives"])),
            "evidence": "; ".join(_evidence(path) for path in paths if path.get("evidence")),
            "error": None,
            "model": answer["model"],
            "within_probability": answer["within_probability"],
            "review_priority": answer["review_priority"],
            "undeclared_path": _path(undeclared) if undeclared and shows_undeclared(answer) else "",
            "undeclared_probability": answer["undeclared_probability"],
            "duplicates": "; ".join(map(self._duplicate, answer.get("duplicates", ()))),
            "desks": "; ".join(f"{desk['name']} ({desk['probability']:.0%})" for desk in desks),
            "similar": "\n".join(map(_precedent, answer.get("similar", ()))),
        }

    def _both(self, chinese: str, english: str) -> str:
        return f"{chinese} ({english})" if self.language == "zh" else english

    def _declared(self, declared: Declared) -> str:
        facts = [] if declared["probability"] is None else [f"{declared['probability']:.0%}"]
        if level := declared["parts_at_level"]:
            facts.append(translated("parts_at_level", {"level": level}, self.language))
        named = f"{declared['code']} {declared['name'] or ''}".rstrip()
        return f"{named} ({', '.join(facts)})" if facts else named

    def _duplicate(self, other: Duplicate) -> str:
        row = translated("row", {"row": str(other["row"])}, self.language)
        return row if other["id"] is None else f"{row} ({other['id']})"


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, numbered where they repeat."""
    used = set(map(str.casefold, taken))  # Excel tells no case apart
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


def _precedent(past: Precedent) -> str:
    codes = f"[{'; '.join(past['codes'])}]" if past["codes"] else None
    parts = (past["id"], past["title"], codes, f"({past['similarity']:.2f})")
    return " ".join(str(part) for part in parts if part is not None)
