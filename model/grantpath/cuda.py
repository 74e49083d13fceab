"""Asks the NVIDIA driver what it has, so that a failure can name its cause."""

import ctypes
import sys
from typing import Any, NamedTuple

_NEEDED_CUDA = 13
_COMPUTE_CAPABILITY = (75, 76)  # the driver's numbers for the attributes "major" and "minor"


class Gpu(NamedTuple):
    cuda: int  # the newest major version that the driver supports
    architecture: int  # 90 for sm 90

    @property
    def likely_fault(self) -> str | None:
        """By what ONNX Runtime's wheel is built for."""
        if self.cuda < _NEEDED_CUDA:
            return f"the driver supports CUDA {self.cuda}, not {_NEEDED_CUDA}: install driver 580 or later"
        if not (75 <= self.architecture <= 90 or self.architecture == 120):
            return f"the GPU is sm {self.architecture}, but ONNX Runtime has code for sm 75 to 90 and 120"
        return None


def first_gpu() -> Gpu:
    """Raises OSError if there is none. This spares such a machine the load of CUDA's libraries."""
    try:
        driver: Any = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        raise OSError("no NVIDIA driver is installed") from None
    if driver.cuInit(0) != 0:
        raise OSError("the NVIDIA driver finds no GPU")
    version, major, minor = (ctypes.c_int() for _ in range(3))
    driver.cuDriverGetVersion(ctypes.byref(version))
    for value, attribute in zip((major, minor), _COMPUTE_CAPABILITY, strict=True):
        driver.cuDeviceGetAttribute(ctypes.byref(value), attribute, 0)
    return Gpu(version.value // 1000, 10 * major.value + minor.value)
