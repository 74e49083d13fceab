"""Run as MODEL FILE.json BATCH: prints the seconds that the Python API takes for each proposal."""

import json
import sys
import time
from itertools import cycle, islice
from pathlib import Path

from grantpath import Predictor

SECONDS = 0.75


def main(model: str, file: str, batch: str) -> None:
    predictor, size = Predictor(model, device="cpu"), int(batch)
    proposals = cycle(json.loads(Path(file).read_bytes()))
    if any("error" in answer for answer in predictor.predict_many(list(islice(proposals, size)))):
        raise SystemExit("the benchmark's proposals are refused")
    start, answered = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < SECONDS:
        answered += len(predictor.predict_many(list(islice(proposals, size))))
    print(elapsed / answered)


if __name__ == "__main__":
    main(*sys.argv[1:])
