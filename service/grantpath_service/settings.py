"""What an operator can set, and the limits that are fixed."""

from dataclasses import dataclass, field
from pathlib import Path

MEBIBYTE = 2**20
MAX_BODY_BYTES = 8 * MEBIBYTE
MAX_UPLOAD_BYTES = 32 * MEBIBYTE
MAX_FORM_BYTES = MAX_UPLOAD_BYTES + 16 * MEBIBYTE  # the file, with its decisions and answers
MAX_BATCH_PROPOSALS = 1000
LONGEST_STOP_SECONDS = 600  # after the drain, for the requests that were accepted


@dataclass(frozen=True)
class Settings:
    """The options of `grantpath serve`, which holds their defaults and their help."""

    model: str
    device: str
    flag_rate: float | None
    flag_recall: float | None
    desks: Path | None
    archive: Path | None
    host: str
    port: int
    metrics_port: int | None
    workers: int
    threads: int | None
    max_queue: int
    max_wait: float
    drain_seconds: int
    access_log: bool
    api_keys_file: Path | None
    api_keys: str = field(repr=False)
