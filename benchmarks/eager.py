"""Times a `pretrained` bundle beside its encoder in eager PyTorch, on proposals of mixed lengths.

python benchmarks/eager.py BUNDLE PROPOSALS [--device cuda]
"""

import argparse
import time
from functools import partial
from pathlib import Path

import pyarrow.parquet
import torch
from transformers import AutoModel

from grantpath import Predictor, Proposal
from grantpath.bundle import Bundle
from grantpath.features.subwords import SubwordFeaturizer
from grantpath.runtime import usable_cores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("file", type=Path, help="a Parquet file of proposals")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rows", type=int, default=64)
    options = parser.parse_args()
    rows = pyarrow.parquet.read_table(options.file, columns=["title", "keywords", "abstract"]).to_pylist()
    proposals = [Proposal(**row) for row in rows[: options.rows]]
    bundle = Bundle.read(options.bundle)
    predictor, featurizer = Predictor(bundle, device=options.device), SubwordFeaturizer.load(bundle.files)
    torch.set_num_threads(usable_cores())
    precision = torch.float16 if options.device == "cuda" else torch.float32
    # Fine-tuning changes the weights and not the time, so the encoder is loaded as published.
    encoder = AutoModel.from_pretrained(predictor.card["settings"]["encoder"], dtype=precision).to(
        options.device
    )

    @torch.inference_mode()
    def eager(batch: list[Proposal]) -> None:
        ids, _, mask = (
            torch.from_numpy(part).to(options.device) for part in featurizer([p.texts for p in batch])
        )
        encoder(input_ids=ids, attention_mask=mask.long()).last_hidden_state[:, 0].cpu()

    def milliseconds_each(run, size: int) -> float:
        run(proposals[:2])
        started = time.perf_counter()
        for start in range(0, len(proposals), size):
            run(proposals[start : start + size])
        return 1000 * (time.perf_counter() - started) / len(proposals)

    print("| Batch | Eager PyTorch, ms a proposal | Grantpath | Ratio |\n|---|---|---|---|")
    for size in (1, 64):
        theirs, ours = map(partial(milliseconds_each, size=size), (eager, predictor.predict_many))
        print(f"| {size} | {theirs:.0f} | {ours:.0f} | {theirs / ours:.1f} × |")


if __name__ == "__main__":
    main()
