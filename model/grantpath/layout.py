"""What a manifest declares about a bundle's files."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Device = Literal["cpu", "cuda"]


class Graph(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    file: str
    # int8 takes its scales from all of a run's activations, so there each proposal runs alone.
    takes_batches: bool = True


class Layout(BaseModel):
    model_config = ConfigDict(frozen=True)

    encoders: list[str]
    graphs: dict[Device, Graph]
    tensor_names: dict[str, str] = {}  # the inputs and outputs that the graphs call otherwise
