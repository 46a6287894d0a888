import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import generators
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import slm

pytestmark = pytest.mark.usefixtures("select_backend")

# Each row size requires a kernel compilation, so only two row sizes are tested.
TABLE_SHAPES = st.sampled_from([(9,), (9, 2, 3)])
ROWS = st.integers(-9, 8)
INT32 = np.dtype("i4")


@given(st.data(), TABLE_SHAPES, st.lists(ROWS, max_size=20))
def test_gather_from_strided_view(data, shape, indices):
    view_spec = data.draw(generators.generate_view_specs(shape, INT32))
    table = view_spec.make_view(generators.generate_bytes(view_spec.end_offset))
    assert_array_equal(slm.gather(table, indices), table[indices], strict=True)


@pytest.mark.parametrize(("op", "ufunc"), [("add", np.add), ("min", np.minimum), ("max", np.maximum)])
@given(st.lists(ROWS, max_size=40), st.booleans())
def test_scatter_reduction_matches_numpy(op, ufunc, indices, flip):
    table = generators.generate_bytes(9 * 4).view(INT32)[:: -1 if flip else 1]
    values = generators.generate_bytes(len(indices) * 4, seed=1).view(INT32)
    expected = table.copy()
    ufunc.at(expected, indices, values)
    slm.scatter(table, indices, values, op)
    assert_array_equal(table, expected)


@given(generators.generate_indexed_cases(), st.booleans())
@generators.MORE_EXAMPLES
def test_gather_on_any_axis_matches_numpy(case, uses_output):
    table, indices = case.table.make_view(generators.generate_bytes(case.table.end_offset)), case.make_indices()
    gather, take = (slm.gather_along_axis, np.take_along_axis) if case.is_along_axis else (slm.gather, np.take)
    expected = np.asarray(take(table, indices, axis=case.axis), table.dtype)
    memory = generators.generate_bytes(case.items.end_offset, seed=1)
    expected_memory = memory.copy()
    assert_array_equal(
        gather(table, indices, axis=case.axis, out=case.items.make_view(memory) if uses_output else None),
        expected,
        strict=True,
    )
    if uses_output:
        case.items.make_view(expected_memory)[...] = expected
    assert_array_equal(memory, expected_memory)


@pytest.mark.parametrize(("op", "ufunc"), [("add", np.add), ("max", np.maximum)])
@given(generators.generate_indexed_cases(), st.data())
@generators.MORE_EXAMPLES
def test_scatter_on_any_axis_matches_numpy(op, ufunc, case, data):
    memory, indices = generators.generate_bytes(case.table.end_offset), case.make_indices()
    values = case.items.make_view(generators.generate_bytes(case.items.end_offset, seed=1))
    values = values[tuple(slice(data.draw(st.sampled_from([None, None, 1]))) for _ in values.shape)]
    expected = memory.copy()
    ufunc.at(case.table.make_view(expected), case.make_numpy_key(), values)
    scatter = slm.scatter_along_axis if case.is_along_axis else slm.scatter
    scatter(case.table.make_view(memory), indices, values, axis=case.axis, op=op)
    assert_array_equal(memory, expected)


@given(generators.generate_indexed_cases())
@generators.MORE_EXAMPLES
def test_scatter_without_op_matches_numpy(case):
    memory, key = generators.generate_bytes(case.table.end_offset), case.make_numpy_key()
    expected = memory.copy()
    # Duplicate indices have equal values, so that any of them may be stored.
    values = case.table.make_view(generators.generate_bytes(case.table.end_offset, seed=1))[key]
    case.table.make_view(expected)[key] = values
    scatter = slm.scatter_along_axis if case.is_along_axis else slm.scatter
    scatter(case.table.make_view(memory), case.make_indices(), values, axis=case.axis)
    assert_array_equal(memory, expected)


def test_memory_follows_the_rows_that_move():
    table = np.zeros((1024, 4096), "f4").T[:, ::2]
    indices = np.array([7, -1])
    tracemalloc.start()
    slm.scatter(table, indices, 2.0, "add")
    slm.scatter(table, [3], [1])
    rows = slm.gather(table, indices)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (rows == 2).all()
    assert peak_bytes < 64 << 10


@pytest.mark.parametrize("index_type", ["i1", "u4", ">i8"])
def test_gather_supports_index_dtypes_and_shapes(index_type):
    table, indices = np.arange(9, dtype="i4") * 10, np.array([[8, 0], [3, 3]], index_type)
    assert slm.gather(table, indices).tolist() == [[80, 0], [30, 30]]


def test_gather_into_overlapping_output():
    table = np.arange(9, dtype="i4")
    assert slm.gather(table, [8, 7, 6, 5, 4, 3, 2, 1, 0], out=table) is table
    assert table.tolist() == [8, 7, 6, 5, 4, 3, 2, 1, 0]
    slm.gather(table, [0, -1, 1], out=table[:-4:-1])
    assert table.tolist() == [8, 7, 6, 5, 4, 3, 7, 0, 8]


def test_scatter_supports_broadcast_and_overlap():
    table = np.arange(6, dtype="i4")
    slm.scatter(table, [1, 2, 3], table[:3])
    slm.scatter(table, [-1, 0], 9)
    assert table.tolist() == [9, 0, 1, 2, 4, 9]
    order = np.array([1, 2, 0], "i4")
    slm.scatter(order, order, [5, 6, 7])
    assert order.tolist() == [7, 5, 6]


def test_duplicates_do_not_mix_the_fields_of_a_record():
    points = np.zeros(2, [("x", "i2"), ("y", "i2"), ("z", "i2")])
    values = np.array([(i, i, i) for i in range(999)], points.dtype)
    slm.scatter(points[["x", "z"]], np.ones(999, int), values[["x", "z"]])
    assert points.tolist() == [(0, 0, 0), (998, 0, 998)]


def test_scatter_preserves_unselected_fields():
    points = np.zeros(3, [("x", "i2"), ("y", "i2")])
    slm.scatter(points[["y"]], [1], np.array([(1, 2)], points.dtype)[["y"]])
    assert points.tolist() == [(0, 0), (0, 2), (0, 0)]


@pytest.mark.parametrize(("dtype", "value"), [("c8", 1 + 2j), (">i4", 200)])
def test_scatter_add_supports_complex_and_big_endian(dtype, value):
    table = np.zeros(3, dtype)
    slm.scatter(table, [2, 2], value, op="add")
    assert table.tolist() == [0, 0, 2 * value]


@given(st.data(), TABLE_SHAPES, st.lists(ROWS, max_size=20))
def test_scatter_into_strided_view(data, shape, indices):
    view_spec = data.draw(generators.generate_view_specs(shape, INT32))
    memory = generators.generate_bytes(view_spec.end_offset)
    expected = memory.copy()
    np.add.at(view_spec.make_view(expected), indices, np.int32(3))
    slm.scatter(view_spec.make_view(memory), indices, 3, "add")
    assert_array_equal(memory, expected)


@pytest.mark.parametrize("op", [None, "add"])
def test_threads_scatter_into_different_rows_of_a_strided_table(op):
    table = np.zeros((4000, 260), "f4")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda row: slm.scatter(table[:, :256], row, 1, op), range(400)))
    assert table[:400, :256].all()
    assert table.sum() == 400 * 256


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("invalid_index", [999, 4, -5])
def test_index_error_leaves_the_destination_unchanged(step, invalid_index):
    table = np.zeros(4 * step, "i4")[::step]
    message = f"index {invalid_index} at position 1 is out of range: the table has 4 elements"
    with pytest.raises(IndexError, match=message):
        slm.scatter(table, [0, invalid_index], 1, "add")
    with pytest.raises(IndexError, match=message):
        slm.gather(np.ones(4, "i4"), [0, invalid_index], out=table[:2])
    assert not table.any()


@pytest.mark.parametrize("row_count", [5, 1 << 18])
def test_index_error_at_the_end_of_a_long_list_leaves_the_table_unchanged(row_count):
    table, indices = np.zeros(row_count, "i4"), np.arange(1 << 18) % row_count
    indices[-1] = row_count
    with pytest.raises(IndexError, match=f"position {indices.size - 1} "):
        slm.scatter(table, indices, 1, "add")
    assert not table.any()


def test_index_error_leaves_long_rows_unchanged():
    table, indices = np.zeros((512, 256), "f4"), np.arange(1000) % 512
    indices[-1] = 512
    with pytest.raises(IndexError, match="position 999 "):
        slm.scatter(table, indices, np.ones((1000, 256), "f4"), "add")
    assert not table.any()


def test_scatter_rounds_a_list_of_values():
    table = np.zeros(2, "i4")
    slm.scatter(table, [0, 1], [0.6, 1.7])
    assert table.tolist() == [1, 2]


def test_gather_supports_large_rows():
    images = generators.generate_bytes(3 * 1000 * 1100).reshape(3, 1000, 1100)
    assert np.array_equal(slm.gather(images, [2, 0]), images[[2, 0]])


TABLE = np.zeros(4, "i4")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: slm.gather(TABLE, [0, -5]), IndexError, "index -5 "),
        (lambda: slm.gather(TABLE, np.array([2**64 - 1], "u8")), IndexError, f"index {2**64 - 1} "),
        (lambda: slm.scatter(TABLE, [4], [0]), IndexError, "index 4 "),
        (lambda: slm.gather(TABLE[:0], [0]), IndexError, "index 0 "),
        (lambda: slm.scatter(np.zeros((4, 0)), [4], 0), IndexError, "index 4 "),
        (lambda: slm.scatter(TABLE, np.array([2**64 - 1], "u8"), 0), IndexError, f"index {2**64 - 1} "),
        (lambda: slm.scatter(np.ndarray((2, 2), "i4", TABLE, strides=(4, 4)), 0, 1), ValueError, "overlaps itself"),
        (lambda: slm.gather(TABLE, [True]), TypeError, "integer dtype; got bool"),
        (lambda: slm.gather(TABLE, (0, 1)), TypeError, "indices is a tuple"),
        (lambda: slm.gather(np.array(1), [0]), ValueError, "0-dimensional"),
        (lambda: slm.gather(TABLE, [0], out=TABLE), ValueError, r"out has shape \(4,\); expected \(1,\)"),
        (lambda: slm.scatter(TABLE, [0, 1], [1, 2, 3]), ValueError, "cannot broadcast"),
        (lambda: slm.gather(TABLE, [0], axis=1), np.exceptions.AxisError, "axis 1 is out of bounds"),
        (lambda: slm.gather(TABLE, TABLE, axis=None), TypeError, "axis is None"),
        (lambda: slm.gather(TABLE, slice(2)), TypeError, "indices is a slice; expected an array"),
        (lambda: slm.gather(None, [0]), TypeError, "table is a NoneType"),
        (lambda: slm.scatter(np.zeros(1, bool), [0], {1}), TypeError, "values is a set"),
        (lambda: slm.gather_along_axis(TABLE, [[0]], 0), ValueError, r"shape \(1, 1\), and a has shape \(4,\)"),
        (lambda: slm.gather_along_axis(np.zeros((2, 3)), np.zeros((3, 3), int), 1), ValueError, "axis 0 does not"),
        (lambda: slm.gather_along_axis(np.zeros((2, 3)), [[0], [3]], -1), IndexError, "index 3 at position 1"),
        (lambda: slm.scatter_along_axis(TABLE, TABLE, TABLE[:3], 0), ValueError, r"shape \(3,\) to \(4,\)"),
        (lambda: slm.scatter(np.ndarray((2, 2), "i4", TABLE, strides=(4, 0)), 0, 1), ValueError, "overlaps itself"),
        (lambda: slm.scatter(np.broadcast_to(TABLE, 4), TABLE, 1), ValueError, "table is read-only"),
        (lambda: slm.scatter(TABLE, [0], 1, "mul"), ValueError, "op is 'mul'"),
        (lambda: slm.scatter(np.zeros(1, "c8"), [0], 1, "min"), TypeError, "does not support dtype complex64"),
    ],
)
def test_invalid_arguments_are_rejected(call, error, message):
    with pytest.raises(error, match=message):
        call()
