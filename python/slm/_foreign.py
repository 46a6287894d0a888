"""Creates NumPy views of externally owned memory, such as a DLPack tensor's."""

from types import SimpleNamespace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._dtypes import BFLOAT16, DType
from ._views import Shape, View

# DLPack device types for host memory: kDLCPU, kDLCUDAHost and kDLROCMHost.
_HOST_DEVICES = 1, 3, 11

# Keyed by DLPack's (type code, bits, lanes).
_DTYPES: dict[tuple[int, int, int], DType] = {(4, 16, 1): BFLOAT16} | {
    (code, 8 * size, 1): np.dtype(f"{kind}{size}")
    for code, kind, sizes in [
        (0, "i", (1, 2, 4, 8)),
        (1, "u", (1, 2, 4, 8)),
        (2, "f", (2, 4, 8)),
        (5, "c", (8, 16)),
        (6, "b", (1,)),
    ]
    for size in sizes
}


def wrap_address(
    address: int, shape: Shape, strides: Shape | None, dtype: DType, *, owner: object, read_only: bool = False
) -> NDArray[Any]:
    interface = {
        "version": 3,
        "data": (address, read_only),
        "shape": shape,
        "strides": strides,
        "typestr": f"|V{dtype.itemsize}",
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner)).view(dtype)


def make_host_array(view: View) -> NDArray[Any]:
    """Returns an array with the layout of `view`, which may be a broadcast or a field range of view.array."""
    layout, array = view.layout, view.array
    if (layout.shape, layout.dtype) == (array.shape, array.dtype):
        return cast("NDArray[Any]", array)
    return wrap_address(view.start - layout.lowest_offset, layout.shape, layout.strides, layout.dtype, owner=array)


def _exposes_writable_memory(tensor: Any, address: int) -> bool:
    """Returns whether `tensor` supports item assignment and exposes a writable NumPy view at `address`."""
    if not hasattr(tensor, "__setitem__"):
        return False
    try:
        array = np.asarray(tensor)
    except TypeError:  # NumPy lacks the dtype
        return False
    return array.flags.writeable and _native.get_buffer_address(array) == address


def import_dlpack_tensor(tensor: Any, *, is_destination: bool) -> NDArray[Any]:
    device = tensor.__dlpack_device__()[0]
    if device not in _HOST_DEVICES:
        raise BufferError(f"the {type(tensor).__name__} has DLPack device type {device!r}, which is not host memory")
    try:
        capsule = tensor.__dlpack__(max_version=(1, 0))
    except TypeError:  # producers older than DLPack 1.0 reject max_version
        capsule = tensor.__dlpack__()
    address, shape, strides, type_key, read_only = _native.parse_dlpack_capsule(capsule)
    if (dtype := _DTYPES.get(type_key)) is None:
        raise TypeError("unsupported DLPack dtype: type code {}, with {} bits and {} lanes".format(*type_key))
    if 0 in shape:  # an empty tensor may have a null address
        return np.empty(shape, dtype)
    if read_only is None:  # an unversioned capsule has no read-only flag, and JAX arrays are immutable
        read_only = not (is_destination and _exposes_writable_memory(tensor, address))
    strides_bytes = strides and tuple(stride * dtype.itemsize for stride in strides)
    return wrap_address(address, shape, strides_bytes, dtype, owner=capsule, read_only=read_only)
