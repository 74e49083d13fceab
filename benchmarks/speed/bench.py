"""What the parts share: folders, cores, real proposals, and the commands that they time."""

import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet

Row = dict[str, Any]
Command = list[str | Path]

GRANTPATH = Path(sys.executable).with_name("grantpath")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    annif_environment: Path
    cores: tuple[int, int]  # what is timed runs on the first, and the load comes from the second
    trial: bool  # tiny inputs, to check that the parts run

    @property
    def seconds(self) -> int:
        """Of each run of wrk."""
        return 1 if self.trial else 3

    def size(self, rows: int) -> int:
        return min(rows, 200) if self.trial else rows

    def path(self, folder: str, name: str) -> Path:
        (self.work / folder).mkdir(parents=True, exist_ok=True)
        return self.work / folder / name

    def rows(self, corpus: str, *splits: str, repeated_to: int | None = None) -> list[Row]:
        """Real proposals with their true codes; dev and test unless other splits are named."""
        files = [self.data / corpus / f"{split}.parquet" for split in splits or ("dev", "test")]
        rows = [row for file in files for row in pyarrow.parquet.read_table(file).to_pylist()]
        taken = islice(cycle(rows), self.size(repeated_to or len(rows)))
        return [row | {"id": str(number)} for number, row in enumerate(taken)]

    def pinned(self, command: Command, cores: int = 1) -> Command:
        return ["taskset", "-c", ",".join(map(str, self.cores[:cores])), *command]

    def run(self, name: str, command: Command, cores: int = 1) -> Cost:
        """Wall time and peak memory. The output is kept in logs/NAME.out and logs/NAME.log."""
        output, log, peak = (self.path("logs", f"{name}.{kind}") for kind in ("out", "log", "peak"))
        # A child of this process would inherit its peak memory; a child of GNU time starts from nothing.
        timed = ["time", "--format=%M", f"--output={peak}", *self.pinned(command, cores)]
        with output.open("wb") as stdout, log.open("wb") as stderr:
            start = time.perf_counter()
            if subprocess.run(timed, stdout=stdout, stderr=stderr).returncode:
                raise failed(name, log)
            seconds = time.perf_counter() - start
        return Cost(seconds, int(peak.read_text()) * 1024 / 1e6)


def failed(name: str, log: Path) -> SystemExit:
    return SystemExit(f"{name} failed. The end of {log}:\n{log.read_text(errors='replace')[-2000:]}")


def unlabelled(rows: list[Row], **options: Any) -> list[Row]:
    """The rows as a client sends them."""
    return [{field: value for field, value in row.items() if field != "codes"} | options for row in rows]


def declaring(rows: list[Row]) -> list[Row]:
    return [sent | {"declared_codes": row["codes"]} for sent, row in zip(unlabelled(rows), rows, strict=True)]
