import generators
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import slm

pytestmark = pytest.mark.usefixtures("select_backend")


@given(st.data(), generators.SHAPES, generators.DTYPES)
def test_copy_supports_strided_views(data, shape, dtype):
    view_spec = data.draw(generators.generate_view_specs(shape, dtype))
    view = view_spec.make_view(generators.generate_bytes(view_spec.end_offset))
    result = slm.copy(view)
    assert (result.shape, result.dtype, result.flags.c_contiguous) == (shape, dtype, True)
    assert result.tobytes() == view.tobytes()


@given(st.data(), generators.SHAPES, generators.DTYPES, st.booleans())
def test_copyto_supports_strided_views(data, shape, dtype, overlap):
    src_shape = tuple(data.draw(st.sampled_from([size, size, 1])) for size in shape)
    dst = data.draw(generators.generate_view_specs(shape, dtype))
    src = data.draw(generators.generate_view_specs(src_shape, dtype))
    src.offset += 0 if overlap else dst.end_offset
    memory = generators.generate_bytes(max(dst.end_offset, src.end_offset) + 64)
    expected = memory.copy()
    np.copyto(dst.make_view(expected), src.make_view(memory))
    slm.copyto(dst.make_view(memory), src.make_view(memory))
    assert_array_equal(memory, expected)


def test_copyto_handles_overlapping_views():
    square = np.arange(64 * 64, dtype="f4").reshape(64, 64)
    expected = square.T.copy()
    slm.copyto(square, square.T)
    assert_array_equal(square, expected)
    line, expected = square.ravel(), expected.ravel()
    slm.copyto(line[99:199], line[:100])  # the ranges overlap in one element
    assert_array_equal(line[99:199], expected[:100])


def test_empty_arrays_scalars_and_lists():
    assert slm.copy(np.empty((3, 0)), "f4").shape == (3, 0)
    assert_array_equal(slm.copy(np.float32(2.5)), np.array(2.5, "f4"), strict=True)
    dst = np.zeros((2, 3), "f4")
    slm.copyto(dst, [[[1, 2, 3]]])
    slm.copyto(dst[1], 7)
    assert dst.tolist() == [[1, 2, 3], [7, 7, 7]]


def test_copy_converts_interleaved_frame_to_scaled_planes():
    frame = generators.generate_bytes(20 * 30 * 3).reshape(20, 30, 3)
    scale, bias = np.float32([0.5, 0.017, 3]), np.float32([-2.1, 0, 1])
    planes = slm.copy(frame.transpose(2, 0, 1), np.float32, scale=scale, bias=bias, channel_axis=0)
    assert_array_equal(planes, (frame * scale + bias).transpose(2, 0, 1), strict=True)
    slm.copyto(planes.transpose(1, 2, 0), frame, scale=scale[::-1])
    assert_array_equal(planes, (frame * scale[::-1]).transpose(2, 0, 1))


# Each dtype appears at least once as the source or the destination.
@pytest.mark.sampled
@pytest.mark.parametrize(
    ("src_type", "values", "dst_type", "expected"),
    [
        ("f4", [0.5, 1.5, 2.5, -3, 300, np.nan, np.inf], "u1", [0, 2, 2, 0, 255, 0, 255]),
        ("f8", [1e19, -1e19, -2.5], "i8", [2**63 - 1, -(2**63), -2]),
        ("f8", [1 + 2**-8 + 2**-40, 1 + 2**-8, 1e39, 1e-41], ml_dtypes.bfloat16, [1 + 2**-7, 1, np.inf, 0]),
        ("u8", [2**64 - 1, 2**32 - 2], "u4", [2**32 - 1, 2**32 - 2]),
        ("i4", [-70000, 2049], "f2", [-np.inf, 2048]),
        ("u2", [65535, 5], "i1", [127, 5]),
        ("?", [True, False], "i2", [1, 0]),
        (">f4", [1.5, 300], "u1", [2, 255]),
        ("i4", [-3, 1000], ">f2", [-3, 1000]),
        (">c8", [1 + 2j, -3j], "<c8", [1 + 2j, -3j]),
        ("<U2", ["aé", "z"], ">U2", ["aé", "z"]),
    ],
)
def test_copy_converts_dtype(src_type, values, dst_type, expected):
    assert_array_equal(slm.copy(np.array(values, src_type), dst_type), np.array(expected, dst_type), strict=True)


def test_bool_converts_to_zero_or_one():
    pixels = np.uint8([0, 255]).view(bool)
    assert slm.copy(pixels, "f4").tolist() == [0, 1]
    assert slm.copy(pixels, "u1").tolist() == [0, 1]


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("src_type", "values", "bias", "dst_type", "expected"),
    [
        ("i4", [1700000001, 1700000060], -1.7e9, "f4", [1, 60]),
        ("i8", [1700000001, 1700000060], -1.7e9, "f4", [1, 60]),
        ("i8", [17 * 10**17 + 1, 17 * 10**17 + 60], -1.7e18, "f4", [1, 60]),
        ("i8", [1, 60], 1.7e18, "i8", [17 * 10**17 + 1, 17 * 10**17 + 60]),
    ],
)
def test_bias_preserves_integer_precision(src_type, values, bias, dst_type, expected):
    assert slm.copy(np.array(values, src_type), dst_type, bias=bias).tolist() == expected


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("values", "dst_type", "expected"),
    [
        ([0.6, 1.7], "i4", [1, 2]),
        ((0.6, 1.7), ">i4", [1, 2]),
        ([300.0, -1, np.nan], "u1", [255, 0, 0]),
        (300, "u1", [255]),
        (1.5, "u1", [2]),
        (True, "f4", [1]),
        ([1e39, 2], "f4", [np.inf, 2]),
        ([2**62 + 1, 0.5], "i8", [2**62 + 1, 0]),
        ([2**63 + 1, -1], "u8", [2**63 + 1, 0]),
        ([10**30, -(10**30), 2**62 + 1], "i8", [2**63 - 1, -(2**63), 2**62 + 1]),
        (1 + 2**-8 + 2**-40, ml_dtypes.bfloat16, [1 + 2**-7]),
        (1, "c8", [1]),
        ([1, 0], "?", [True, False]),
    ],
)
def test_lists_and_scalars_convert_as_arrays(values, dst_type, expected):
    dst = np.zeros(len(expected), dst_type)
    slm.copyto(dst, values)
    assert dst.tolist() == expected


def test_copyto_preserves_unselected_fields():
    points = np.zeros(50, [("x", "f4"), ("y", "f4"), ("z", "f4")])
    others = np.arange(150, dtype="f4").view(points.dtype)
    slm.copyto(points[["x", "z"]], others[["x", "z"]])
    assert_array_equal(points[["x", "z"]], others[["x", "z"]])
    assert not points["y"].any()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: slm.copy(np.array([None])), TypeError, "dtype object contains object references"),
        (lambda: slm.copy(np.array(["a"], "T")), TypeError, "StringDType"),
        (lambda: slm.copy(np.zeros(2, "c8"), "f4"), TypeError, "cannot convert complex64 to float32"),
        (lambda: slm.copy(np.zeros(2, "M8[s]"), "M8[ms]"), TypeError, r"datetime64\[s\] to datetime64\[ms\]"),
        (lambda: slm.copy(np.zeros(2, "<i4,<i4"), ">i4,<i4"), TypeError, "cannot convert .*'>i4'"),
        (lambda: slm.copy(np.zeros(2, "c8"), scale=2), TypeError, "cannot scale complex64"),
        (lambda: slm.copy(np.zeros(2), "2f4"), TypeError, "is a subarray dtype"),
        (lambda: slm.copy(np.zeros(3), scale=[1, 2]), ValueError, r"scale_count is 2|shapes \(3,\) \(2,\)"),
        (lambda: slm.copy(np.zeros(3), bias=[[1]]), ValueError, r"bias has shape \(1, 1\)"),
        (lambda: slm.copy(np.zeros(3), bias=1, channel_axis=1), ValueError, "channel_axis: axis 1 is out of bounds"),
        (lambda: slm.copyto(np.zeros(3), np.zeros((2, 3))), ValueError, r"broadcast shape \(2, 3\) to \(3,\)"),
        (lambda: slm.copyto(b"abc", b"def"), ValueError, "dst is read-only"),
        (lambda: slm.copyto(np.zeros(1, "i4"), [None]), TypeError, "cannot convert None to int32"),
        (lambda: slm.copyto(np.zeros(1), [1j]), TypeError, "cannot convert complex128"),
        (lambda: slm.copyto(np.ndarray(2, "f4", bytearray(4), strides=0), 1), ValueError, "overlaps itself"),
        (lambda: slm.copyto([0], [1]), TypeError, "dst is a list"),
        (lambda: slm.copyto(np.float32(0), 1), TypeError, "dst is a numpy.float32"),
    ],
)
def test_invalid_arguments_are_rejected(call, error, message):
    with pytest.raises(error, match=message):
        call()
