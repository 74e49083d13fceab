"""Bundle format 1, which release 0.1.0 wrote: the case of one encoder and one graph."""

import numpy as np
import orjson

from grantpath.experience import Experience
from grantpath.layout import Graph, Layout
from grantpath.slots import Slots
from grantpath.taxonomy import Taxonomy
from grantpath.thresholds import FEWEST_FOR_RECALL, UndeclaredWeights


def upgrade(files: dict[str, bytes], taxonomy: Taxonomy) -> tuple[dict[str, bytes], Layout]:
    """The files and layout of the same model in today's format. What it lacks comes from its card."""
    card, thresholds = orjson.loads(files["card.json"]), orjson.loads(files["calibration.json"])
    share = card["dev_scores"]["ir_rows"] / card["dev_scores"]["rows"]
    if card["dev_scores"]["ir_rows"] < FEWEST_FOR_RECALL:
        thresholds["interdisciplinary_quantiles"] = []  # they were those of synthetic mixtures
        share = card["settings"]["assumed_interdisciplinary_share"]
    thresholds |= {"interdisciplinary_share": share, "undeclared": list(UndeclaredWeights())}
    ending_at = np.array([card["examples_per_code"][code] for code in taxonomy.codes])
    together = np.zeros((len(taxonomy), card["codes_per_level"][card["flag_level"] - 1]), np.int32)
    files = files | Experience(Slots(taxonomy), ending_at, together).files()

    encoder = {"fast": "ngrams", "tipin": "words", "pretrained": "transformer"}[card["recipe"]]
    full, int8 = Graph(file="model.onnx"), Graph(file="model.int8.onnx", takes_batches=False)
    names = {f"{encoder}_{part}": part for part in ("ids", "fields", "weights")}
    names |= {f"ngram_residual_{part}": f"exception_{part}" for part in ("columns", "values")}
    graphs = {"cpu": int8 if int8.file in files else full, "cuda": full}
    layout = Layout.model_validate({"encoders": [encoder], "graphs": graphs, "tensor_names": names})
    return files | {"calibration.json": orjson.dumps(thresholds)}, layout
