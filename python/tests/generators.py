"""Hypothesis strategies that generate strided views."""

import math
from dataclasses import dataclass

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

DTYPES = st.sampled_from(["u1", "f4", ">i2", "c16", "S3", "M8[s]"]).map(np.dtype)
SHAPES = st.lists(st.sampled_from([5, 33, 1, 2, 3, 16]), min_size=1, max_size=3).map(tuple)

# All layouts of a gather or a scatter share one kernel, so examples are cheap.
MORE_EXAMPLES = settings(max_examples=5 * settings().max_examples)


def generate_bytes(count, seed=0):
    return np.random.default_rng(seed).integers(0, 256, count, np.uint8)


@dataclass
class ViewSpec:
    """Describes a view that can be applied to any large enough buffer, so slm and NumPy can use separate buffers."""

    dtype: np.dtype
    offset: int
    base_shape: tuple
    slices: tuple
    axes: tuple

    @property
    def end_offset(self):
        return self.offset + math.prod(self.base_shape) * self.dtype.itemsize

    def make_view(self, memory):
        return np.ndarray(self.base_shape, self.dtype, memory, self.offset)[*self.slices, ...].transpose(self.axes)


@st.composite
def generate_view_specs(draw, shape, dtype):
    """Generates cropped, strided, reversed and transposed views at any byte alignment."""
    order = draw(st.permutations(range(len(shape))))
    base_shape, slices = [], []
    for axis in order:
        step, margin = draw(st.sampled_from([1, -1, 2, -3])), draw(st.integers(0, 2))
        base_shape.append(shape[axis] * abs(step) + margin)
        slices.append(slice(margin, None, step) if step > 0 else slice(-1 - margin, None, step))
    return ViewSpec(dtype, draw(st.integers(0, 9)), tuple(base_shape), tuple(slices), tuple(np.argsort(order)))


@dataclass
class IndexedCase:
    """The views of a gather or a scatter of int32. `items` is the result, or the values."""

    table: ViewSpec
    indices: ViewSpec
    items: ViewSpec
    table_shape: tuple
    axis: int
    is_along_axis: bool

    def make_indices(self):
        indices, row_count = (
            self.indices.make_view(generate_bytes(self.indices.end_offset)),
            self.table_shape[self.axis],
        )
        indices[...] = np.random.default_rng(2).integers(-row_count, row_count, indices.shape)
        return indices

    def make_numpy_key(self):
        """Returns the key that selects the same elements in NumPy."""
        key = (
            list(np.indices(self.table_shape, sparse=True))
            if self.is_along_axis
            else [slice(None)] * len(self.table_shape)
        )
        key[self.axis] = self.make_indices()
        return tuple(key)


@st.composite
def generate_indexed_cases(draw):
    shape, is_along_axis = draw(SHAPES), draw(st.booleans())
    axis = draw(st.integers(-len(shape), len(shape) - 1))
    before, after = shape[:axis], shape[axis:][1:]
    if is_along_axis:  # an axis of size 1 broadcasts, in either array
        sizes = [draw(st.sampled_from([size, size, 1 if size > 1 else 4])) for size in shape]
        sizes[axis] = draw(st.integers(1, 40))
        index_shape = tuple(sizes)
        item_shape = np.broadcast_shapes(index_shape, (*before, 1, *after))
    else:
        index_shape = tuple(draw(st.lists(st.integers(1, 20), max_size=2)))
        item_shape = before + index_shape + after
    dtype, index_type = np.dtype(draw(st.sampled_from(["i4", ">i4"]))), np.dtype(draw(st.sampled_from(["i8", ">i8"])))
    views = (shape, dtype), (index_shape, index_type), (item_shape, dtype)
    return IndexedCase(*(draw(generate_view_specs(*view)) for view in views), shape, axis, is_along_axis)
