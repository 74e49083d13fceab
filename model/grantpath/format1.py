"""Bundle format 1, which release 0.1.0 wrote: the case of one encoder and one graph."""

import orjson

from grantpath.layout import Graph, Layout
from grantpath.thresholds import FEWEST_FOR_RECALL


def upgrade(files: dict[str, bytes]) -> tuple[dict[str, bytes], Layout]:
    """The files and layout of the same model in today's format."""
    card, thresholds = orjson.loads(files["card.json"]), orjson.loads(files["calibration.json"])
    codes = [node["code"] for node in orjson.loads(files["taxonomy.json"])]
    thresholds["examples"] = [card["examples_per_code"][code] for code in codes]
    if card["dev_scores"]["ir_rows"] < FEWEST_FOR_RECALL:
        thresholds["interdisciplinary_quantiles"] = []  # they were those of synthetic mixtures

    encoder = {"fast": "ngrams", "tipin": "words", "pretrained": "transformer"}[card["recipe"]]
    full, int8 = Graph(file="model.onnx"), Graph(file="model.int8.onnx", takes_batches=False)
    names = {f"{encoder}_{part}": part for part in ("ids", "fields", "weights")}
    names |= {f"ngram_residual_{part}": f"exception_{part}" for part in ("columns", "values")}
    graphs = {"cpu": int8 if int8.file in files else full, "cuda": full}
    layout = Layout.model_validate({"encoders": [encoder], "graphs": graphs, "tensor_names": names})
    return files | {"calibration.json": orjson.dumps(thresholds)}, layout
