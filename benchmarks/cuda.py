"""Checks and times every recipe on CUDA, from training to HTTP. It exits with 1 if an answer differs.

It needs the extras `train`, `cuda` and `dev`, but no data and no network.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import onnxruntime
import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.pages import table
from grantpath import Predictor, Proposal
from grantpath.bundle import Bundle
from grantpath.encoders.base import load_encoder
from grantpath.runtime import usable_cores

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from servers import GRANTPATH, Server, long_proposals, running_server
from tiny import PROPOSALS, TAXONOMY, save_tiny_encoder

RECIPES = ("fast", "tipin", "hybrid", "pretrained")
WITH_ENCODER = ("hybrid", "pretrained")
TOLERANCES = {"model.onnx": 1e-3, "model.half.onnx": 0.05}
HEADER = ["Recipe", "Largest difference", "From the CPU's own graph", "One proposal", "Eager PyTorch"]
HEADER += ["Proposals a second over HTTP", "Nodes on the host"]
_COMPARED, _CALLERS, _SECONDS = 16, 4, 3


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.cuda", description=__doc__)
    parser.add_argument("--encoder", help="a name or a folder (default: random weights of BERT-base's size)")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu is a small rehearsal")
    options = parser.parse_args()
    device, proposals = options.device, long_proposals()
    rows: list[list[object]] = []
    differing = []
    with TemporaryDirectory() as folder:
        size = (
            {"width": 768, "layers": 12, "heads": 12, "inner": 3072} if device == "cuda" else {"width": 256}
        )
        encoder = options.encoder or save_tiny_encoder(Path(folder, "encoder"), **size)
        with ThreadPoolExecutor(usable_cores() // 2 or 1) as pool:
            models = list(pool.map(lambda recipe: _trained(Path(folder, recipe), device, encoder), RECIPES))
        for recipe, model in zip(RECIPES, models, strict=True):
            has_encoder = recipe in WITH_ENCODER
            bundle = Bundle.read(model)
            with running_server("--model", model, "--device", device) as server:
                served = _post(server, proposals[:_COMPARED])
                rate = _rate(server, proposals, 512 if device == "cuda" else 16)
            graph = bundle.layout.graphs["cuda"]
            same_graph = bundle.with_cpu_graph(graph)
            same, own = (_difference(served, reference, proposals) for reference in (same_graph, bundle))
            if not (same <= TOLERANCES[graph.file] if device == "cuda" else own == 0):
                differing.append(recipe)
            ours = _milliseconds(Predictor(bundle, device=device).predict, proposals)
            eager = (
                f"{_milliseconds(_eager(encoder, bundle, device), proposals):.2f} ms" if has_encoder else "–"
            )
            hosted = _nodes_on_the_host(bundle, device, Path(folder))
            rows.append(
                [f"`{recipe}`", f"{same:.4f}", f"{own:.4f}", f"{ours:.2f} ms", eager, f"{rate:,.0f}", hosted]
            )
    print(f"On {torch.cuda.get_device_name() if device == 'cuda' else 'the CPU, as a rehearsal'}:\n")
    print(table(HEADER, rows))
    sys.exit(f"These differ from the CPU: {', '.join(differing)}" if differing else 0)


def _trained(out: Path, device: str, encoder: str) -> Path:
    options = ["--encoder", encoder] if out.name in WITH_ENCODER else []
    config = out.with_suffix(".toml")
    config.write_text(f'recipe = "{out.name}"\nmax_steps = 30\n')
    files = [PROPOSALS, "--taxonomy", TAXONOMY, "--config", config, "--out", out]
    subprocess.run([GRANTPATH, "train", *files, "--device", device, *options], check=True, stdout=sys.stderr)
    return out


def _post(server: Server, proposals: list[dict]) -> list[dict]:
    return (
        server.client.post("/infer/batch", json={"proposals": proposals}).raise_for_status().json()["results"]
    )


def _rate(server: Server, proposals: list[dict], size: int) -> float:
    body = json.dumps({"proposals": list(islice(cycle(proposals), size))}, ensure_ascii=False).encode()

    def call(_: int) -> int:
        answered = 0
        while time.perf_counter() - started < _SECONDS:
            answered += size * server.client.post("/infer/batch", content=body).is_success
        return answered

    started = time.perf_counter()
    with ThreadPoolExecutor(_CALLERS) as callers:
        return sum(callers.map(call, range(_CALLERS))) / (time.perf_counter() - started)


def _difference(served: list[dict], reference: Bundle, proposals: list[dict]) -> float:
    """The largest, over the flag and every path that was served."""
    wanted = [own | {"top_k": 50} for own in proposals[: len(served)]]
    largest = 0.0
    for found, expected in zip(served, Predictor(reference, device="cpu").predict_many(wanted), strict=True):
        chances = {path["code"]: path["probability"] for path in expected["paths"] + expected["alternatives"]}
        gaps = [
            own["probability"] - chances.get(own["code"], 0) for own in found["paths"] + found["alternatives"]
        ]
        gaps.append(found["interdisciplinary_probability"] - expected["interdisciplinary_probability"])
        largest = max(largest, *map(abs, gaps))
    return largest


def _eager(encoder: str, bundle: Bundle, device: str) -> Callable[[dict], object]:
    """The encoder alone, in half precision on CUDA."""
    tokenizer, limit = AutoTokenizer.from_pretrained(encoder), bundle.json("subwords.json")["max_tokens"]
    model = AutoModel.from_pretrained(encoder).to(device, torch.float16 if device == "cuda" else None)

    @torch.inference_mode()
    def encode(proposal: dict) -> object:
        text = ".".join(Proposal(**proposal).texts)
        tokens = tokenizer(text, truncation=True, max_length=limit, return_tensors="pt").to(device)
        return model(**tokens).last_hidden_state.mean(1).cpu()

    return encode


def _milliseconds(run: Callable[[dict], object], proposals: list[dict]) -> float:
    seconds = []
    for proposal in proposals:
        started = time.perf_counter()
        run(proposal)
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds)


def _nodes_on_the_host(bundle: Bundle, device: str, folder: Path) -> str:
    """Arithmetic on shapes belongs there. Anything else shows as a MemcpyToHost too."""
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(folder / "profile")
    providers = ["CUDAExecutionProvider"] * (device == "cuda") + ["CPUExecutionProvider"]
    session = onnxruntime.InferenceSession(
        bundle.files[bundle.layout.graphs["cuda"].file], options, providers
    )
    inputs = {}
    for name in bundle.layout.encoders:
        inputs |= load_encoder(name, bundle.files).read([["水稻育种", "", "", ""]]).tokens.named(name)
    session.run(None, inputs)
    nodes = [
        event["args"]
        for event in json.loads(Path(session.end_profiling()).read_bytes())
        if event["cat"] == "Node"
    ]
    hosted = Counter(
        node["op_name"]
        for node in nodes
        if node["provider"] == providers[-1] or node["op_name"].startswith("Memcpy")
    )
    return ", ".join(f"{count} {name}" for name, count in hosted.most_common()) or "none"


if __name__ == "__main__":
    main()
