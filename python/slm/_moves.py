"""The public copies. Each normalizes its arguments for libslm, and runs in the destination's memory space."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import parse_destination, parse_dtype, parse_factors, parse_source
from ._dtypes import DType, find_single_pass_types, get_byte_swap_size, get_conversion_types, to_native_byte_order
from ._host import HOST
from ._plans import get_host_context
from ._views import Factors, MemorySpace, View

if TYPE_CHECKING:
    from ._opencl import Queue


def try_native_copy(dst: NDArray[Any], src: NDArray[Any]) -> bool:
    """Copies between NumPy arrays that fit in the cache. Views and plans would take longer than a small copy."""
    types = find_single_pass_types(dst.dtype, src.dtype)
    return types is not None and _native.try_native_copy(get_host_context(), dst, src, types)


def copy_view(dst: View, src: View, factors: Factors | None = None) -> None:
    space, shape = dst.space, dst.layout.shape
    dst_type, src_type = dst.layout.dtype, src.layout.dtype
    if factors or (dst_type != src_type and not get_byte_swap_size(dst_type, src_type)):
        get_conversion_types(dst_type, src_type)  # rejects unsupported dtypes before any copy
        if not src_type.isnative:
            src = create_copy(src, to_native_byte_order(src_type))
        if not dst_type.isnative:
            src, factors = create_copy(src.broadcast_to(shape), to_native_byte_order(dst_type), factors), None
    if src.space is not space:
        src = transfer_view(space, src)
    if space.may_overlap(dst, src):
        src = create_copy(src, src.layout.dtype, space=space)
    src = src.broadcast_to(shape)
    if not dst.layout.span_bytes:
        return
    if dst_type.names is None:
        space.copy_view(dst, src, factors)
        return
    for dst_range, src_range in zip(dst.split_at_gaps(), src.split_at_gaps(), strict=True):
        space.copy_view(dst_range, src_range, None)


def create_copy(src: View, dtype: DType, factors: Factors | None = None, space: MemorySpace | None = None) -> View:
    dst = (space or src.space).allocate_array(src.layout.shape, dtype)
    if dst.layout.shape != src.layout.shape:
        raise TypeError(f"dtype {dtype} is a subarray dtype, which is not supported")
    if factors or dtype != src.layout.dtype:
        copy_view(dst, src, factors)
    elif dst.layout.span_bytes:  # the gaps of a new array may be overwritten, so one pass is sufficient
        dst.space.copy_view(dst, src, None)
    return dst


def transfer_view(space: MemorySpace, view: View) -> View:
    """Returns `view` in `space`, with a host-to-device or device-to-host transfer if necessary."""
    if (space is HOST) == (view.space is HOST):
        return view
    if not view.layout.is_packed:
        view = create_copy(view, view.layout.dtype)
    return HOST.make_view(view.array.get()) if space is HOST else cast("Queue", space).upload_view(view)


@overload
def copy(
    a: NDArray[Any],
    dtype: object = None,
    *,
    scale: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    channel_axis: int = -1,
) -> NDArray[Any]: ...
@overload
def copy(
    a: object,
    dtype: object = None,
    *,
    scale: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    channel_axis: int = -1,
) -> Any: ...
def copy(
    a: object,
    dtype: object = None,
    *,
    scale: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    channel_axis: int = -1,
) -> Any:
    """Copies `a` into a new C-contiguous array: a PyOpenCL array if `a` is one, and otherwise a NumPy array.

    Each element x becomes `x * scale + bias`, converted to `dtype`, which is NumPy's or PyTorch's. `scale` and `bias`
    are each a scalar, or a list with one value per index of `channel_axis`. Results round to nearest even, and
    integers saturate.
    """
    if type(a) is np.ndarray and scale is None and bias is None:
        result = np.empty(a.shape, a.dtype if dtype is None else parse_dtype(dtype))
        if result.ndim == a.ndim and try_native_copy(result, a):
            return result
    src = parse_source(a, "a")
    factors = parse_factors(scale, bias, channel_axis, src.layout.shape)
    return create_copy(src, src.array.dtype if dtype is None else parse_dtype(dtype), factors).array


def copyto(
    dst: object, src: object, *, scale: ArrayLike | None = None, bias: ArrayLike | None = None, channel_axis: int = -1
) -> None:
    """Copies `src` into `dst` with broadcasting, like numpy.copyto. `src` and `dst` may overlap.

    Elements are converted to the dtype of `dst` as in copy(). `channel_axis` is an axis of `dst`.
    """
    is_plain = scale is None and bias is None
    if is_plain and type(dst) is np.ndarray and type(src) is np.ndarray and try_native_copy(dst, src):
        return
    dst_view = parse_destination(dst, "dst")
    factors = parse_factors(scale, bias, channel_axis, dst_view.layout.shape)
    copy_view(dst_view, parse_source(src, "src", None if factors else dst_view.layout.dtype), factors)
