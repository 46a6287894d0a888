"""Copies, converts, gathers and scatters arrays with OpenCL kernels.

Supported arrays: NumPy arrays, buffer-protocol objects, DLPack tensors in host memory, and PyOpenCL arrays.
"""

from pathlib import Path

from . import _native
from ._indexed import gather, gather_along_axis, scatter, scatter_along_axis
from ._moves import copy, copyto
from ._native import Error
from ._plans import clear_cache

__all__ = [
    "Error",
    "clear_cache",
    "copy",
    "copyto",
    "gather",
    "gather_along_axis",
    "include_dir",
    "scatter",
    "scatter_along_axis",
]
__version__ = _native.VERSION


def include_dir() -> str:
    """Returns the directory that contains <slm/device.h>, for the -I option of an OpenCL compiler."""
    return str(Path(_native.__file__).with_name("include"))
