"""Maps NumPy dtypes to libslm types, and analyzes their byte order and padding."""

import math
from functools import lru_cache
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from . import _native

DType: TypeAlias = np.dtype[Any]

BFLOAT16: DType = np.dtype(ml_dtypes.bfloat16)

LIBRARY_TYPES: dict[DType, int] = {
    np.dtype(np.int8): _native.CHAR,
    np.dtype(np.uint8): _native.UCHAR,
    np.dtype(np.int16): _native.SHORT,
    np.dtype(np.uint16): _native.USHORT,
    np.dtype(np.int32): _native.INT,
    np.dtype(np.uint32): _native.UINT,
    np.dtype(np.int64): _native.LONG,
    np.dtype(np.uint64): _native.ULONG,
    np.dtype(np.float16): _native.HALF,
    np.dtype(np.float32): _native.FLOAT,
    np.dtype(np.float64): _native.DOUBLE,
    BFLOAT16: _native.BFLOAT16,
}
_CONVERTIBLE = "integers, float16, bfloat16, float32 and float64"


def to_native_byte_order(dtype: DType) -> DType:
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def get_conversion_types(dst: DType, src: DType) -> tuple[int, int]:
    dst_type = LIBRARY_TYPES.get(to_native_byte_order(dst))
    src_type = _native.BOOL if src.kind == "b" else LIBRARY_TYPES.get(to_native_byte_order(src))
    if dst_type is None or src_type is None:
        action = f"scale {src}" if src == dst else f"convert {src} to {dst}"
        raise TypeError(f"cannot {action}: slm converts between {_CONVERTIBLE}, and from bool")
    return dst_type, src_type


@lru_cache(maxsize=256)
def find_single_pass_types(dst: DType, src: DType) -> tuple[int, int] | None:
    """Returns the libslm types of a copy that needs no byte swap and has no fields, or None for any other copy."""
    if dst == src:
        return None if dst.hasobject or dst.names is not None else (_native.UNTYPED, _native.UNTYPED)
    is_convertible = dst in LIBRARY_TYPES and (src in LIBRARY_TYPES or src.kind == "b")
    return get_conversion_types(dst, src) if is_convertible else None


def get_reduction_type(op: str, dtype: DType) -> int:
    """Returns the libslm scalar type for the scatter reduction `op`. Complex addition uses the component type."""
    number = np.finfo(dtype).dtype if op == "add" and dtype.kind == "c" else dtype
    if number not in LIBRARY_TYPES:
        raise TypeError(f"op={op!r} does not support dtype {dtype}; the supported dtypes are {_CONVERTIBLE}")
    return LIBRARY_TYPES[number]


def get_byte_swap_size(dst: DType, src: DType) -> int:
    """Returns the size in bytes of the words to byte-swap if `dst` and `src` differ only in byte order, or else 0."""
    if dst.isnative == src.isnative or dst.names is not None or to_native_byte_order(dst) != to_native_byte_order(src):
        return 0
    return {"c": dst.itemsize // 2, "U": 4}.get(dst.kind, dst.itemsize)


def _compute_field_mask(dtype: DType) -> NDArray[np.bool_]:
    record = dtype.base
    if record.fields is None:
        return np.ones(dtype.itemsize, np.bool_)
    mask = np.zeros(record.itemsize, np.bool_)
    for field, offset, *_ in record.fields.values():
        mask[offset : offset + field.itemsize] |= _compute_field_mask(field)
    return np.tile(mask, math.prod(dtype.shape))


@lru_cache(maxsize=64)
def find_field_ranges(dtype: DType) -> list[tuple[int, int]] | None:
    """Returns (offset, size) for each contiguous range of fields, or None if `dtype` has no gaps.

    Gaps must not be written: in a multi-field view such as a[["x", "z"]], they contain the other fields.
    """
    if dtype.names is None or (mask := _compute_field_mask(dtype)).all():
        return None
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [(int(start), int(end - start)) for start, end in edges]
