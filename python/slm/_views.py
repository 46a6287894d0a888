"""A common array descriptor for all supported array libraries and memory spaces."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from ._dtypes import DType, find_field_ranges

Shape: TypeAlias = tuple[int, ...]


def _compute_packed_strides(shape: Shape, dtype: DType) -> Shape:
    return tuple(dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Layout:
    """The shape, byte strides and dtype of an array. Layouts compare by identity, so they are cheap cache keys."""

    def __init__(self, shape: Shape, strides: Shape, dtype: DType) -> None:
        if dtype.hasobject:
            raise TypeError(f"dtype {dtype} contains object references, which slm cannot copy")
        # PyOpenCL may return NumPy integers.
        self.shape = tuple(map(int, shape))
        self.strides = tuple(map(int, strides))
        self.dtype = dtype
        self.size = math.prod(self.shape)
        axes = list(zip(self.shape, self.strides, strict=True))
        is_empty = self.size * dtype.itemsize == 0
        extents = [(size - 1) * stride for size, stride in axes]
        self.lowest_offset = sum(extent for extent in extents if extent < 0)
        self.span_bytes = 0 if is_empty else dtype.itemsize + sum(map(abs, extents))
        steps = zip(axes, _compute_packed_strides(self.shape, dtype), strict=True)
        self.is_packed = is_empty or all(size == 1 or stride == packed for (size, stride), packed in steps)


get_layout = lru_cache(maxsize=1024)(Layout)


@lru_cache(maxsize=256)
def _broadcast_layout(layout: Layout, shape: Shape) -> Layout:
    # As in NumPy, leading axes of size 1 may be dropped too.
    sizes = (1,) * len(shape) + layout.shape
    strides = (0,) * len(shape) + layout.strides
    dropped_count = len(layout.shape)
    if any(size not in (1, expected) for size, expected in zip(sizes, (1,) * dropped_count + shape, strict=True)):
        raise ValueError(f"cannot broadcast shape {layout.shape} to {shape}")
    strides = tuple(0 if size == 1 else stride for size, stride in zip(sizes, strides, strict=True))
    return get_layout(shape, strides[dropped_count:], layout.dtype)


class Factors(NamedTuple):
    """A conversion's scales and biases as packed doubles. Unlike floats, bytes distinguish -0.0 from 0.0 in a key."""

    scales: bytes
    biases: bytes
    channel_axis: int


class IndexedMove(NamedTuple):
    """The parameters of slm_indexed_create()."""

    direction: int
    elem_bytes: int
    index_bytes: int
    negative_from_end: bool
    op: int
    number_type: int


@dataclass(slots=True)
class View:
    array: Any  # the array object that owns the memory
    space: "MemorySpace"
    start: int  # location of the lowest byte: a host address, or an offset in the array's OpenCL buffer
    layout: Layout

    def broadcast_to(self, shape: Shape) -> "View":
        if shape == self.layout.shape:
            return self
        return View(self.array, self.space, self.start, _broadcast_layout(self.layout, shape))

    def _make_raw_view(self, offset: int, size_bytes: int) -> "View":
        layout = get_layout(self.layout.shape, self.layout.strides, np.dtype((np.void, size_bytes)))
        return View(self.array, self.space, self.start + offset, layout)

    def split_at_gaps(self) -> list["View"]:
        """Returns a raw-byte view of each contiguous range of fields, or [self] if the dtype has no gaps."""
        ranges = find_field_ranges(self.layout.dtype)
        return [self] if ranges is None else [self._make_raw_view(offset, size) for offset, size in ranges]

    def overlaps_span(self, other: "View") -> bool:
        """Returns whether the byte spans of `self` and `other` overlap. Both must be in the same address space."""
        return -other.layout.span_bytes < other.start - self.start < self.layout.span_bytes


class MemorySpace(Protocol):
    """The location of arrays and of the operations on them: the host, or an OpenCL queue."""

    def allocate_array(self, shape: Shape, dtype: DType) -> View: ...

    def may_overlap(self, first: View, second: View) -> bool: ...

    def copy_view(self, dst: View, src: View, factors: Factors | None) -> None:
        """Copies between disjoint views of equal shape in one pass, with a conversion or a byte swap, but not both."""

    def move_indexed(self, move: IndexedMove, table: View, indices: View, items: View, axis: int, flags: int) -> None:
        """Gathers into `items`, or scatters from `items`. See _native.indexed_run(). The destination is disjoint."""
