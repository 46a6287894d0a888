"""The public gathers and scatters. Each runs in the destination's memory space, on the arguments' own strides."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import NDArray

from . import _native
from ._arguments import parse_destination, parse_indices, parse_source
from ._dtypes import DType, find_field_ranges, get_reduction_type, to_native_byte_order
from ._host import HOST
from ._moves import copy_view, create_copy, transfer_view, try_native_copy
from ._plans import get_host_context, get_indexed_plan
from ._views import IndexedMove, Shape, View

Out = TypeVar("Out")
Op: TypeAlias = Literal["add", "min", "max"] | None

_OPS = {
    None: _native.SCATTER_REPLACE,
    "add": _native.SCATTER_ADD,
    "min": _native.SCATTER_MIN,
    "max": _native.SCATTER_MAX,
}
_PLAIN_ARRAYS = np.ndarray, np.memmap


def _describe_move(direction: int, dtype: DType, index_type: DType, op: Op) -> IndexedMove:
    if op not in _OPS:
        raise ValueError(f"op is {op!r}; it must be 'add', 'min', 'max' or None")
    number_type = get_reduction_type(op, to_native_byte_order(dtype)) if op else _native.UNTYPED
    return IndexedMove(direction, dtype.itemsize, index_type.itemsize, index_type.kind == "i", _OPS[op], number_type)


@lru_cache(maxsize=64)
def _find_direct_move(direction: int, dtype: DType, index_type: DType, op: Op) -> IndexedMove | None:
    """Returns the move for these dtypes, or None if they are invalid or need more than one call of libslm."""
    is_direct = index_type.kind in "iu" and index_type.isnative and dtype.isnative
    if not is_direct or dtype.hasobject or not dtype.itemsize or find_field_ranges(dtype):
        return None
    return _describe_move(direction, dtype, index_type, op)


def _try_direct_move(
    direction: int, table: NDArray[Any], indices: NDArray[Any], items: NDArray[Any], axis: int, op: Op, flags: int
) -> bool:
    """Moves between NumPy arrays, or returns False with no effect. Views would take longer than a small move."""
    move = _find_direct_move(direction, table.dtype, indices.dtype, op)
    if not (move and table.size and indices.size and items.dtype == table.dtype):
        return False
    try:
        _native.indexed_run(get_indexed_plan(get_host_context(), move), table, indices, items, axis, flags)
    except ValueError:  # the general path resolves overlaps, and names the cause of other errors
        return False
    return True


def _get_list_shape(table: Shape, indices: Shape, axis: int, flags: int) -> Shape:
    """Returns the shape of a gather's result, or of a scatter's values."""
    if not flags & _native.ALONG_AXIS:
        return table[:axis] + indices + table[axis + 1 :]
    if len(indices) != len(table):
        raise ValueError(f"indices has shape {indices}, and a has shape {table}; expected equal numbers of axes")
    for i, (size, index_size) in enumerate(zip(table, indices, strict=True)):
        if i != axis and size != index_size and 1 not in (size, index_size):
            raise ValueError(f"indices has shape {indices}, and a has shape {table}: axis {i} does not broadcast")
    return tuple(table[i] if size == 1 and i != axis else size for i, size in enumerate(indices))


def _normalize_axis(axis: int, rank: int, table_name: str) -> int:
    if not rank:
        raise ValueError(f"{table_name} is 0-dimensional; it must have at least one axis")
    if not hasattr(axis, "__index__"):
        raise TypeError(f"axis is {axis!r}; expected an integer")
    return int(normalize_axis_index(axis, rank))


def _prepare_input(view: View, dtype: DType, dst: View) -> View:
    """Returns `view`, or a copy if needed, with `dtype`, in the space of `dst` and disjoint from `dst`."""
    view = transfer_view(dst.space, view)
    if view.layout.dtype == dtype and not dst.space.may_overlap(dst, view):
        return view
    return create_copy(view, dtype, space=dst.space)


def _check_indices(indices: View, row_count: int) -> None:
    """Raises IndexError for the first invalid index, by a gather from `row_count` aliases of one byte."""
    if not indices.layout.size:
        return
    space, byte_type = indices.space, np.dtype(np.uint8)
    result = space.allocate_array(indices.layout.shape, byte_type)
    table = space.allocate_array((1,), byte_type).broadcast_to((row_count,))
    indices = _prepare_input(indices, to_native_byte_order(indices.layout.dtype), result)
    move = _describe_move(_native.GATHER, byte_type, indices.layout.dtype, None)
    space.move_indexed(move, table, indices, result, 0, 0)


def _move_views(move: IndexedMove, table: View, indices: View, items: View, axis: int, flags: int) -> None:
    """Runs `move` between `table` and `items`, which are disjoint, and in the same memory space."""
    dst = items if move.direction == _native.GATHER else table
    is_empty = not (table.layout.span_bytes and items.layout.span_bytes)
    if is_empty or (flags & _native.ALL_OR_NOTHING and dst.space is not HOST):
        _check_indices(indices, table.layout.shape[axis])
    if is_empty:
        return
    indices = _prepare_input(indices, to_native_byte_order(indices.layout.dtype), dst)
    if move.direction == _native.GATHER or not find_field_ranges(table.layout.dtype):
        dst.space.move_indexed(move, table, indices, items, axis, flags)
        return
    # Each range of fields is one scatter, so all of them must choose the same duplicate.
    for table_range, item_range in zip(table.split_at_gaps(), items.split_at_gaps(), strict=True):
        range_move = move._replace(elem_bytes=table_range.layout.dtype.itemsize)
        dst.space.move_indexed(range_move, table_range, indices, item_range, axis, flags | _native.KEEPS_LAST)


def _gather(table: Any, table_name: str, indices: Any, axis: int, out: Any, flags: int) -> Any:
    if type(table) in _PLAIN_ARRAYS and type(indices) in _PLAIN_ARRAYS and (out is None or type(out) in _PLAIN_ARRAYS):
        axis = _normalize_axis(axis, table.ndim, table_name)
        result = np.empty(_get_list_shape(table.shape, indices.shape, axis, flags), table.dtype) if out is None else out
        if _try_direct_move(
            _native.GATHER, table, indices, result, axis, None, flags if out is None else flags | _native.ALL_OR_NOTHING
        ):
            return result
    src, index_view = parse_source(table, table_name), parse_indices(indices)
    dtype, axis = src.layout.dtype, _normalize_axis(axis, len(src.layout.shape), table_name)
    shape = _get_list_shape(src.layout.shape, index_view.layout.shape, axis, flags)
    dst = None if out is None else parse_destination(out, "out")
    if dst and dst.layout.shape != shape:
        raise ValueError(f"out has shape {dst.layout.shape}; expected {shape}")
    is_in_place = dst and dst.layout.dtype == dtype and not find_field_ranges(dtype)
    if dst and is_in_place and (dst.space is HOST) == (src.space is HOST) and not dst.space.may_overlap(dst, src):
        items, flags = dst, flags | _native.ALL_OR_NOTHING
    else:
        items = src.space.allocate_array(shape, src.array.dtype)
    _move_views(
        _describe_move(_native.GATHER, dtype, index_view.layout.dtype, None), src, index_view, items, axis, flags
    )
    if dst and dst is not items:
        copy_view(dst, items)
    return items.array if out is None else out


def _scatter(table: Any, table_name: str, indices: Any, values: Any, axis: int, op: Op, flags: int) -> None:
    flags |= _native.ALL_OR_NOTHING
    if type(table) in _PLAIN_ARRAYS and type(indices) in _PLAIN_ARRAYS:
        axis = _normalize_axis(axis, table.ndim, table_name)
        if type(values) in (int, float) and try_native_copy(scalar := np.empty((), table.dtype), np.asarray(values)):
            values = scalar
        if type(values) in _PLAIN_ARRAYS and _try_direct_move(_native.SCATTER, table, indices, values, axis, op, flags):
            return
    dst, index_view = parse_destination(table, table_name), parse_indices(indices)
    dtype, axis = dst.layout.dtype, _normalize_axis(axis, len(dst.layout.shape), table_name)
    move = _describe_move(_native.SCATTER, dtype, index_view.layout.dtype, op)
    shape = _get_list_shape(dst.layout.shape, index_view.layout.shape, axis, flags)
    if op and not dtype.isnative:
        dtype, flags = to_native_byte_order(dtype), flags | _native.SWAPS_TABLE_BYTES
    items = _prepare_input(parse_source(values, "values", dtype), dtype, dst).broadcast_to(shape)
    _move_views(move, dst, index_view, items, axis, flags)


@overload
def gather(table: NDArray[Any], indices: object, *, axis: int = 0, out: None = None) -> NDArray[Any]: ...
@overload
def gather(table: object, indices: object, *, axis: int = 0, out: None = None) -> Any: ...
@overload
def gather(table: object, indices: object, *, axis: int = 0, out: Out) -> Out: ...
def gather(table: object, indices: object, *, axis: int = 0, out: object = None) -> Any:
    """Returns `numpy.take(table, indices, axis)`, in `out` or in a new array. Negative indices count from the end."""
    return _gather(table, "table", indices, axis, out, 0)


@overload
def gather_along_axis(a: NDArray[Any], indices: object, axis: int, *, out: None = None) -> NDArray[Any]: ...
@overload
def gather_along_axis(a: object, indices: object, axis: int, *, out: None = None) -> Any: ...
@overload
def gather_along_axis(a: object, indices: object, axis: int, *, out: Out) -> Out: ...
def gather_along_axis(a: object, indices: object, axis: int, *, out: object = None) -> Any:
    """Returns `numpy.take_along_axis(a, indices, axis)`, in `out` or in a new array.

    `indices` has as many axes as `a`, and they broadcast against each other on all axes except `axis`.
    """
    return _gather(a, "a", indices, axis, out, _native.ALONG_AXIS)


def scatter(table: object, indices: object, values: object, op: Op = None, *, axis: int = 0) -> None:
    """Assigns `values` to the elements that gather() would return, or with `op`, reduces them like numpy.add.at.

    For duplicate indices, `op` reduces all their values; without `op`, it is unspecified which row is stored.
    An out-of-range index raises IndexError, and leaves `table` unchanged.
    """
    _scatter(table, "table", indices, values, axis, op, 0)


def scatter_along_axis(a: object, indices: object, values: object, axis: int, op: Op = None) -> None:
    """As scatter(), for the elements that gather_along_axis() would return; without `op`, numpy.put_along_axis."""
    _scatter(a, "a", indices, values, axis, op, _native.ALONG_AXIS)
