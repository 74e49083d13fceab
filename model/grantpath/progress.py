"""The progress of long work."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """A bar on a terminal, and a line now and then in a log. The options are tqdm's."""
    seconds = 0.2 if sys.stderr.isatty() else 20
    return tqdm(items, mininterval=seconds, maxinterval=60, **options)
