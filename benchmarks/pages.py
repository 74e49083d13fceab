"""Puts the benchmarks' tables into the manual."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def table(header: list[str], rows: list[list[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def marked(name: str, text: str) -> str:
    return f"<!-- {name} -->\n{text}\n<!-- end -->"


def rewrite(page: Path, name: str, text: str) -> None:
    """Replaces what stands between the marks of this name."""
    old = re.compile(marked(name, ".*?"), re.DOTALL)
    page.write_text(old.sub(lambda _: marked(name, text), page.read_text("utf-8")), "utf-8")
