"""Routes research proposals through a tree of disciplines."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from grantpath.errors import BundleError, DeviceError, GrantpathError, InputError

if TYPE_CHECKING:
    from grantpath.predictor import Predictor
    from grantpath.proposals import Proposal

__all__ = ["BundleError", "DeviceError", "GrantpathError", "InputError", "Predictor", "Proposal"]

# ONNX Runtime reads this when it is first imported; its telemetry is otherwise on.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Loaded on first use: the command line needs the errors without ONNX Runtime's import time.
_LATE = {"Predictor": "grantpath.predictor", "Proposal": "grantpath.proposals"}


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'grantpath' has no attribute {name!r}")
    return getattr(import_module(_LATE[name]), name)
