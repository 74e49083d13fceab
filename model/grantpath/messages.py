"""Words what Grantpath tells people, from messages.toml. The page is served the same catalogue."""

import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

Language = Literal["zh", "en"]
Parameter = str | int | list[str]


class Message(str):
    """An English sentence that keeps its code and parameters, so that it can be said in Chinese too."""

    code: str
    params: dict[str, Parameter]

    def __str__(self) -> Self:
        return self  # so str(error) is still the Message that the error was raised with

    def reworded(self, sentence: str, **more: Parameter) -> "Message":
        return _message(sentence, self.code, self.params | more)


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def say(code: str, /, **params: Parameter) -> Message:
    """In English, with the remedy that the command line offers."""
    entry = catalogue()["messages"][code]
    return _message(_filled(entry["en"] + entry.get("remedy", ""), params, "en"), code, params)


def as_message(sentence: str, code: str) -> Message:
    """A sentence that is not from the catalogue gets a general code."""
    return sentence if isinstance(sentence, Message) else _message(sentence, code, {})


def translated(code: str, params: Mapping[str, Parameter], language: Language) -> str:
    """Without the remedy, which depends on where it is read."""
    return _filled(catalogue()["messages"][code][language], params, language)


def term(name: str, language: Language) -> str:
    """A field, a verdict or a reason for review."""
    word: str = catalogue()["terms"].get(name, {}).get(language, name)
    return word


def spans(numbers: Iterable[int], most: int = 8) -> list[str]:
    """Rising row numbers, as in 2, 5–9, 12."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return shortened([str(first) if first == last else f"{first}–{last}" for first, last in runs], most)


def shortened(items: Iterable[str], most: int = 30) -> list[str]:
    """A list that stays readable however wrong the file is."""
    shown = [item if len(item) <= 60 else f"{item[:59]}…" for item in items]
    return shown if len(shown) <= most else [*shown[:most], "…"]


def _message(sentence: str, code: str, params: dict[str, Parameter]) -> Message:
    message = Message(sentence)
    message.code, message.params = code, params
    return message


def _filled(template: str, params: Mapping[str, Parameter], language: Language) -> str:
    def shown(name: str, value: Parameter) -> str:
        if isinstance(value, list):
            return ("、" if language == "zh" else ", ").join(value)
        if isinstance(value, int):
            return f"{value:,}"
        # English messages keep a field's own name, which is what options and requests use.
        return term(value, language) if name == "field" and language == "zh" else value

    return template.format_map({name: shown(name, value) for name, value in params.items()})
