"""Checks that CUDA gives the CPU's answers, and times both.

python benchmarks/devices.py PROPOSALS [--model M]
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

from grantpath import DeviceError, Predictor
from grantpath.bundle import CPU_GRAPH, Bundle
from grantpath.files.labelled import read_labelled

TOLERANCE = 1e-3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="labelled proposals, of which the first 512 are used")
    parser.add_argument("--model", default="csl")
    options = parser.parse_args()
    bundle = Bundle.read(options.model)
    # Without its int8 form, so that both devices run the same graph.
    bundle = Bundle(
        bundle.name, {name: content for name, content in bundle.files.items() if name != CPU_GRAPH}
    )
    proposals = read_labelled(options.file, bundle.taxonomy).proposals[:512]
    answers = {}
    for device in ("cpu", "cuda"):
        try:
            predictor = Predictor(bundle, device=device)
        except DeviceError as error:
            sys.exit(str(error))
        answers[device] = predictor.predict_many(proposals)
        for size in (1, 64):
            seconds = []
            for start in range(0, len(proposals), size):
                started = time.perf_counter()
                predictor.predict_many(proposals[start : start + size])
                seconds.append(time.perf_counter() - started)
            print(f"{device}, batch {size}: {1000 * statistics.median(seconds):.2f} ms")

    def chances(answer):
        shown = {path["code"]: path["probability"] for path in answer["paths"] + answer["alternatives"]}
        return shown | {"": answer["interdisciplinary_probability"]}

    pairs = list(zip(map(chances, answers["cpu"]), map(chances, answers["cuda"]), strict=True))
    largest = max(abs(cpu[code] - cuda[code]) for cpu, cuda in pairs for code in cpu.keys() & cuda.keys())
    other_paths = sum(list(cpu) != list(cuda) for cpu, cuda in pairs)
    print(
        f"Largest difference in a probability: {largest:.4f}. Other paths in {other_paths} of {len(pairs)}."
    )
    sys.exit(largest > TOLERANCE or other_paths > len(pairs) / 100)  # near ties may fall either way


if __name__ == "__main__":
    main()
