"""Compares the file subcommands with NumPy. Run it in an empty directory, with slm on the PATH:

    numpy_files.py TEST

tests/cli/test_cli_arrays.c runs each test. SLM_TEST_CASES sets the number of cases of each random test.
"""

import io
import os
import pty
import random
import re
import struct
import subprocess
import sys
import warnings
import wave
from pathlib import Path

import numpy as np

rng = np.random.default_rng(1)
warnings.simplefilter("ignore")  # NumPy warns about format versions 2.0 and 3.0, and about NaNs


def sample_cases(cases):
    """Returns every third case, or all with SLM_TEST_THOROUGH=1."""
    return cases[:: 1 if os.environ.get("SLM_TEST_THOROUGH") == "1" else 3]


def generate_array(shape, dtype):
    dtype = np.dtype(dtype)
    return np.ndarray(shape, dtype, bytearray(rng.bytes(int(np.prod(shape)) * dtype.itemsize + 1)))


def serialize_array(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def save_arrays(**arrays):
    for name, array in arrays.items():
        Path(f"{name}.npy").write_bytes(serialize_array(array))


def run_slm(arguments, stdin=b"", status=0):
    """Returns stdout, or stderr if `status` is nonzero. An array as `stdin` is passed in .npy format."""
    stdin = serialize_array(stdin) if isinstance(stdin, np.ndarray) else stdin
    process = subprocess.run(["slm", *arguments.split()], input=stdin, capture_output=True, check=False)
    assert process.returncode == status, (arguments, process.stderr)
    return process.stderr.decode() if status else process.stdout


def assert_output(arguments, expected, stdin=b"", output_path="out.npy"):
    """Asserts that the command's output file is byte-identical to what numpy.save writes for `expected`."""
    run_slm(f"{arguments} {output_path}", stdin)
    actual = Path(output_path).read_bytes()
    assert actual == serialize_array(expected.copy(order="C")), (arguments, np.load(output_path), expected)


def assert_rejected(arguments, expected_message, stdin=b""):
    message = run_slm(f"{arguments} refused.npy", stdin, status=2)
    assert expected_message in message, (arguments, message)
    assert not Path("refused.npy").exists()


def test_dtypes_and_format_versions():
    # Each dtype has an itemsize of 8, so all cases share one kernel.
    nested = [("a", [("b", ">i2"), (("title", "it's"), "u1", (2,))]), ("\xe9", "<f4")]
    for dtype in ["<c8", ">f8", "M8[25s]", "U2", "S8", nested, [("温", "i8")]]:
        array = generate_array((5, 7), dtype)
        assert_output("transpose -", array.T, array)
    for version in [(2, 0), (3, 0)]:
        assert_output("transpose -", array.view("u8").T, serialize_array(array.view("u8"), version))
    padded = generate_array((5, 7), np.dtype("u1,i4", align=True))
    run_slm("transpose - out.npy", padded)
    assert np.array_equal(np.load("out.npy"), padded.T)
    many_fields = generate_array((0,), [(f"field {i}", "u1") for i in range(4000)])
    assert_output("permute -", many_fields, many_fields)
    python_2 = serialize_array(array.view("u8")).replace(b"(5, 7), }  ", b"(5L, 7L), }")
    assert_output("transpose -", array.view("u8").T, python_2 + b"another array")


def encode_npy(descr: str, element_count: int, data: bytes) -> bytes:
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': ({element_count},)}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


def test_descr_spellings_are_parsed() -> None:
    # Each dtype name is one field of a record, so an incorrect field size changes the output length.
    names = sorted(name for name in {*np.sctypeDict, *np.typecodes["All"]} if isinstance(name, str))
    all_fields = [(f"field {name}", name) for name in names if not np.dtype(name).hasobject]
    codes = ["float64", "<d", ">d", "=q", "ulonglong", "F", "datetime64[ns]", ">timedelta64[s]", "a8"]
    records = [
        all_fields,
        "f4, >i2,(2,)u1",
        [("a", "2h"), ("b", "H", 2)],
        [["a", "float32"], ["b", "e", (2,)]],
        [((1, "a"), "f"), (((2.5, (b"),", None)), "b"), "f")],
    ]
    for descr in [*codes, *records]:
        data = rng.bytes(3 * np.lib.format.descr_to_dtype(descr).itemsize)
        Path("in.npy").write_bytes(encode_npy(repr(descr), 3, data))
        run_slm("permute in.npy out.npy")
        expected, actual = np.load("in.npy"), np.load("out.npy")
        assert actual.dtype == expected.dtype, descr
        assert Path("out.npy").read_bytes().endswith(b"\n" + data), descr
    for descr, expected_message in [
        ("'float65'", "unknown element type 'float65'"),
        ("'d double'", "unknown element type"),
        ("'object'", "object array"),
        ("'f4,O'", "object array"),
        ("'f4,,'", "unknown element type"),
        ("[((1), 'f4')]", "a title and a name"),
    ]:
        assert_rejected("permute -", expected_message, encode_npy(descr, 0, b""))


def test_npz_archives_are_rejected() -> None:
    save_arrays(a=generate_array((2, 2), "f4"), i=np.array([0, 1]))
    for command in ["permute", "transpose", "reshuffle gather --lanes 1 --stride 1", "gather --indices i.npy"]:
        assert "has the extension .npz" in run_slm(f"{command} a.npy out.NPZ", status=2)
    Path("k.cl").write_text("kernel void k(global int *a) {}")
    assert "has the extension .npz" in run_slm("run k.cl --groups 1 --group-size 1 out:out.NPZ:4", status=2)
    assert not Path("out.NPZ").exists()
    for write_archive, arrays in [(np.savez, [[1]]), (np.savez_compressed, [[1]]), (np.savez, [])]:
        archive = io.BytesIO()
        write_archive(archive, *arrays)
        assert_rejected("permute --type u8 -", "is an .npz or ZIP archive", archive.getvalue())
    run_slm("permute --raw --type u8 - out.npz", archive.getvalue())
    assert Path("out.npz").read_bytes() == archive.getvalue()


def test_empty_arrays():
    save_arrays(
        none=generate_array((0, 3), "f4"),
        thin=generate_array((4, 0), "f4"),
        i=np.array([3, 0]),
        no_i=generate_array((0, 2), "i8"),
    )
    assert_output("permute --axes 1,0 --to u8 none.npy", generate_array((3, 0), "u1"))
    assert_output("permute --slice 3:1 thin.npy", generate_array((0, 0), "f4"))
    assert_output("transpose --type f32 --rows 2 --cols 5 /dev/null", generate_array((0, 5, 2), "f4"))
    assert_output("reshuffle gather --lanes 2 --stride 3 none.npy", generate_array((0, 3), "f4"))
    assert_output("gather --indices i.npy thin.npy", generate_array((2, 0), "f4"))
    assert_output("gather --indices no_i.npy none.npy", generate_array((0, 2, 3), "f4"))
    assert_rejected("gather --indices i.npy none.npy", "index 3 at position 0")
    assert_output("gather --indices i.npy --mask - none.npy", np.zeros((2, 3), "f4"), bytes(2))


def test_slices_and_axes():
    array = np.asfortranarray(generate_array((4, 6, 5, 3), ">i2"))
    save_arrays(a=array)
    expected = array[1:, ::-1, -2, :99:2].transpose(2, 0, 1)
    assert_output("permute --slice 1:,::-1,-2,:99:2 --axes -1,0,1 --shape 4,-1,5,3 --type i16 a.npy", expected)
    assert_output("permute --slice 1,2,...,3,0 a.npy", array[1, 2, ..., 3, 0])
    # An in-place operation preserves the .npy header, even without the .npy extension.
    Path("a.npy").rename("data")
    assert_output("permute --slice 1:,::-1,-2,:99:2 --axes 2,0,1 data", expected, output_path="data")


def test_reshape():
    images = generate_array((2, 8, 12, 3), "u1")
    patches = images.reshape(2, 2, 4, 3, 4, 3).transpose(0, 1, 3, 2, 4, 5)
    arguments = "permute --reshape -1,2,4,3,4,3 --axes 0,1,3,2,4,5"
    for array in (images, np.asfortranarray(images)):
        save_arrays(a=array)
        assert_output(f"{arguments} a.npy", patches)
        assert_output(f"{arguments} -", patches, array)
        # In Fortran order, only the last shape has a strided view.
        for shape in sample_cases([(16, 36), (2, 12, 8, 3), (2, 1, 2, 4, 12, 3, 1)]):
            reshape = ",".join(map(str, shape))
            assert_output(f"permute --reshape {reshape} --slice 1:,::-1 a.npy", images.reshape(shape)[1:, ::-1])
    for shape_option in sample_cases(["--shape -1,36", "--shape 16,36", ""]):
        assert_output(f"{arguments} --type u8 {shape_option} -", patches, images.tobytes())
    assert_output("permute --reshape 3,-1,2 -", np.zeros((3, 0, 2)), np.zeros((0, 5)))
    assert_rejected("permute --reshape 5,5 a.npy", "(5, 5) requires 25 elements, but 'a.npy' has 576, in the shape (2,")
    assert_rejected("permute --reshape -1,7 a.npy", "requires a multiple of 7 elements")
    assert_rejected("permute --reshape -1,0 a.npy", "cannot infer")
    assert_rejected(f"permute --reshape {2**32},{2**32} a.npy", "overflows")
    assert_rejected("permute --type u8 --reshape 2,2 -", "--reshape requires 4 bytes", b"123")


def test_big_endian_raw_data_with_length():
    # A FITS file pads its header and its pixels to blocks of 2880 bytes, and stores uint16 with a bias of 32768.
    image = generate_array((6, 10), "u2")
    pixels = (image.astype("i4") - 32768).astype(">i2")
    cards = ["SIMPLE  = T", "BITPIX  = 16", "NAXIS   = 2", "NAXIS1  = 10", "NAXIS2  = 6", *["COMMENT"] * 31, "END"]
    fits = "".join(card.ljust(80) for card in cards).ljust(5760).encode() + pixels.tobytes().ljust(2880, b"\0")
    Path("image.fits").write_bytes(fits)
    options = "--type >i2 --offset 5760 --length 120"
    for source in ["image.fits", "-"]:
        assert_output(f"permute {options} --shape -1,10 --slice ::-1 {source}", pixels[::-1], fits)
        assert_output(f"permute {options} --shape 6,10 --to u16 --bias 32768 {source}", image, fits)
    assert_output(f"transpose {options} --rows 6 --cols 10 image.fits", pixels.T)
    save_arrays(image=image)
    for source in ["image.npy", "-"]:
        assert run_slm(f"permute --to >i16 --bias -32768 {source} -", image) == pixels.tobytes()
    names = [(">i8", ">i8"), ("<u8", "<u8"), ("i8", "i1"), (">f16", ">f2"), (">c8", ">c8"), ("|u1", "u1")]
    for name, dtype in sample_cases(names):
        assert_output(f"permute --type {name} -", np.frombuffer(pixels.tobytes(), dtype), pixels.tobytes())
    assert_rejected("permute --offset 2880 image.fits", "pass --offset 5760 --type '>i2' --shape 6,10 --length 120,")
    assert_rejected("permute --type u8 -", "is a FITS file", fits)
    assert_rejected("permute --type >bf16 image.fits", "unknown type")
    assert_rejected(
        "permute --type >u2 image.npy", "'>u2' contradicts the .npy header of 'image.npy', which says '<u2'"
    )
    assert_rejected("permute --length 100 image.npy", "--length 100 contradicts")
    assert_rejected(f"permute {options} --shape 6,11 image.fits", "--length is 120, but the shape (6, 11) requires 132")
    assert_rejected(f"permute {options} --shape -1,7 image.fits", "requires a multiple of 14 bytes")
    for source in ["image.fits", "-"]:
        assert_rejected(f"permute {options} {source} --length 3000", "--length requires 3000 bytes", fits)
    assert "8520 bytes after" in run_slm("permute --raw --type u8 --length 120 image.fits image.fits", status=2)
    assert Path("image.fits").read_bytes() == fits


def test_dtype_conversion():
    frames = generate_array((3, 4, 5, 3), ">u2")
    scales, biases = np.float32([0.5, 0.1, -3]), np.float32([1, 2.5, 0])
    expected = (frames.astype("f4") * scales + biases).transpose(0, 3, 1, 2)
    save_arrays(frames=frames)
    arguments = "permute --axes 0,3,1,2 --to f32 --scale 0.5,0.1,-3 --bias 1,2.5,0"
    assert_output(f"{arguments} frames.npy", expected)
    assert_output(f"{arguments} -", expected, frames)
    by_frame = frames.astype("f4") * scales[:, None, None, None]
    assert_output("permute --to f32 --scale 0.5,0.1,-3 --channel-axis -4 -", by_frame, frames)
    assert_rejected("permute --type u8 --shape -1,2 --scale 1,2,3 --channel-axis 0 -", "has a size of 4", bytes(8))
    assert_rejected("permute --axes 1,2,3,0 --scale 1,2,3 frames.npy", "select one with --channel-axis")
    assert_output("permute --to f32 -", np.float32([0, 1, 1]), np.uint8([0, 1, 255]).view(bool))
    assert_rejected("permute --scale 1,2 frames.npy", "no axis of the result has that size")
    assert_rejected("permute --scale 1,2 --channel-axis 1 frames.npy", "the channel axis has a size of 4")
    assert_rejected("permute --to f32 -", "cannot convert complex64 to float32", generate_array((2,), "c8"))
    run_slm("permute --to bf16 - bfloat.npy", scales)
    assert_rejected("permute --to f32 bfloat.npy", "pass --type bf16")
    assert_rejected("scatter --op add --count 1 --index-type u8 --indices - bfloat.npy", "pass --type bf16", bytes(3))
    assert_output("permute --type bf16 --to f32 bfloat.npy", np.float32([0.5, 0.10009765625, -3]))


def test_wav_channels_are_deinterleaved():
    samples = generate_array((1000, 2), "<i2")
    with wave.open("sound.wav", "wb") as sound:
        sound.setparams((2, 2, 44100, 0, "NONE", ""))
        sound.writeframes(samples.tobytes())
    original = Path("sound.wav").read_bytes()
    tags = b"LIST\x03\0\0\0abc\0"
    arguments = "permute --type i16 --shape -1,2 --axes 1,0"
    assert_output(f"{arguments} --offset 44 sound.wav", samples.T)
    assert_output(f"{arguments} --offset 44 -", samples.T, original + tags)
    assert_output(f"{arguments} --shape 1000,2 --offset 44 -", samples.T, original + tags)
    assert_rejected(f"{arguments} --offset 44 -", "pass --offset 56", original[:36] + tags + original[36:])
    assert_rejected(f"{arguments} sound.wav", "pass --offset 44")
    assert "44 bytes of header" in run_slm(f"{arguments} --offset 44 sound.wav sound.wav", status=2)
    assert Path("sound.wav").read_bytes() == original
    big_endian = samples.astype(">i2")
    rifx = b"RIFX....WAVEdata" + struct.pack(">I", samples.nbytes) + big_endian.tobytes()
    assert_output(f"{arguments} --offset 20 -", big_endian.T, rifx)
    rf64 = b"RF64....WAVEds64" + struct.pack("<IQQQI", 28, 0, samples.nbytes, 1000, 0) + b"data\xff\xff\xff\xff"
    assert_output(f"{arguments} --offset 56 -", samples.T, rf64 + samples.tobytes() + tags)
    Path("other").write_bytes(bytes(100_000) + samples.tobytes())
    assert_output(f"{arguments} --offset 100000 other", samples.T)


def test_transpose_and_reshuffle():
    array = generate_array((2, 3, 4, 5), "c16")
    save_arrays(a=array, f=np.asfortranarray(array))
    assert_output("transpose --rows 12 --cols 5 a.npy", array.transpose(0, 3, 1, 2))
    assert_output("reshuffle scatter --lanes 5 --stride 12 f.npy", array.transpose(0, 3, 1, 2).reshape(array.shape))
    raw = generate_array((3, 4, 5), "u1")
    assert_output("transpose --type u8 --rows 4 --cols 5 -", raw.transpose(0, 2, 1), raw.tobytes())
    assert_output("transpose --type u8 --rows 4 --cols 5 -", raw[0].T, raw[0].tobytes())
    assert_output("reshuffle gather --type u8 --lanes 4 --stride 5 -", raw.transpose(0, 2, 1).ravel(), raw.tobytes())
    masked = np.array([[1, 7], [2, 7]], ">f4")
    assert_output(
        "reshuffle gather --lanes 2 --stride 2 --mask 1 --fill 7 -", masked, np.arange(1, 5, dtype=">f4").reshape(2, 2)
    )


def test_gather_and_scatter():
    table = np.asfortranarray(rng.integers(-99, 99, (9, 2, 3)).astype(">f4"))
    indices = np.array([[-1, 0, 4], [4, -5, 2]], ">i2")
    values = rng.integers(-99, 99, (2, 3, 2, 3)).astype("<f4")
    save_arrays(table=table, i=indices, v=values, mask=indices != 4)
    indexing = "--indices i.npy --negative from-end"
    assert_output(f"gather {indexing} table.npy", table[indices])
    raw = np.int32([-9, 3])
    assert_output("gather --indices - --index-type i32 --negative from-end table.npy", table[raw], raw.tobytes())
    for op, function in [("add", np.add), ("max", np.maximum)]:
        expected = table.astype("f4")
        function.at(expected, indices, values)
        assert_output(f"scatter {indexing} --op {op} --into table.npy v.npy", expected.astype(">f4"))
    expected = np.zeros((9, 2, 3), "f4")
    np.add.at(expected, indices, values)
    assert_output(f"scatter {indexing} --op add --count 9 v.npy", expected)
    assert_output(
        f"scatter {indexing} --op add --count 9 -",
        expected.reshape(9, 6).view("c8"),
        values.reshape(2, 3, 6).view("c8"),
    )
    assert_output(
        f"scatter {indexing} --op add --count 9 --type f32 --elem-bytes 24 -", expected.reshape(9, 6), values.tobytes()
    )
    expected = table.copy()
    expected[indices[indices != 4]] = values[indices != 4]
    assert_output(f"scatter {indexing} --mask mask.npy --into table.npy v.npy", expected)
    images = generate_array((5, 600, 600, 3), "u1")
    assert_output(f"gather {indexing} -", images[indices], images)
    assert_rejected("gather --indices i.npy table.npy", "index -1 at position 0")
    assert_rejected("gather --indices v.npy table.npy", "must have an integer type")
    assert_rejected(f"scatter {indexing} --into table.npy -", "holds float64, but the table", values.astype("f8"))
    assert_rejected(f"scatter {indexing} --into table.npy -", "require (2, 3, 2, 3)", values.reshape(6, 6))
    assert_rejected(f"scatter {indexing} --op min --count 9 -", "--op does not support complex64", values.astype("c8"))


def test_scatter_min_max_with_count() -> None:
    # Row 3 is selected only by masked indices, and row 4 by no index. The indices span two batches.
    indices = rng.choice(np.int16([0, 1, -4, 2, 3]), 300_000)
    indices[-1] = -1
    mask = indices != 3
    mask[0] = False
    save_arrays(i=indices, mask=mask)
    for op, reduce, sign in [("min", np.min, 1), ("max", np.max, -1)]:
        values = (sign * rng.uniform(1, 9, (indices.size, 2))).astype(">f4")
        values[0] = 0
        expected = np.zeros((6, 2), ">f4")
        for row in (0, 1, 2, 5):
            expected[row] = reduce(values[mask & (indices % 6 == row)], axis=0)
        command = f"scatter --indices i.npy --negative from-end --mask mask.npy --op {op} -"
        assert_output(f"{command} --count 6", expected, values)
    assert_rejected(f"{command} --count 3", "index -4 at position", values)


def assert_scatter_matches(table, indices, axis, options=""):
    """Compares a scatter into `table` with NumPy, for each op. All values are positive."""
    selection = (slice(None),) * (axis % table.ndim) + (indices,)
    values = rng.integers(1, 99, table[selection].shape).astype(table.dtype.newbyteorder("<"))
    save_arrays(table=table, i=indices, v=values)
    command = f"scatter --indices i.npy --negative from-end --axis {axis} {options}"
    expected = table.copy()
    expected[selection] = values
    assert_output(f"{command} --into table.npy v.npy", expected)
    expected = table.astype(values.dtype)
    np.add.at(expected, selection, values)
    assert_output(f"{command} --op add --into table.npy -", expected.astype(table.dtype), values.tobytes())
    expected = np.full(table.shape, 99, values.dtype)
    np.minimum.at(expected, selection, values)
    assert_output(f"{command} --op min --count {table.shape[axis]} v.npy", expected * (expected < 99))


def test_indexed_axis():
    table = rng.integers(0, 99, (4, 5, 6)).astype(">i2")
    indices = np.array([[3, -1, 0], [0, 2, 3]], "i1")
    for axis, order in sample_cases([(-1, "C"), (1, "C"), (0, "F"), (1, "F")]):
        assert_scatter_matches(table.copy(order=order), indices, axis)
        command = f"gather --indices i.npy --negative from-end --axis {axis}"
        assert_output(f"{command} table.npy", table.take(indices, axis))
    assert_output(f"{command} --type >i2 --shape -1,5,6 -", table.take(indices, 1), table.tobytes())
    assert_output("gather --indices - --axis 2 table.npy", table.take(4, 2), np.array(4))
    expected = np.zeros((2, 3), "u1")
    expected[:, [2, 0]] = [[1, 2], [3, 4]]
    Path("v").write_bytes(bytes([1, 2, 3, 4]))
    scatter = "scatter --indices - --type u8 --axis 1 --count 3"
    assert_output(f"{scatter} --shape 2,-1 v", expected, b"2 0")
    assert_rejected(f"{scatter} --shape 2,-1 v", "the shape (2, 3) for 3 indices requires 6 bytes of data", b"2 0 1")
    assert_rejected(f"{scatter} --shape -1,3 v", "--shape must be -1 on the indexed axis, 1", b"2 0")
    assert_rejected(f"{scatter} v", "the table has 1 axis; --shape gives", b"2 0")
    assert_rejected("gather --indices - --axis -4 table.npy", "--axis -4 is out of range: the table has 3 axes", b"0")
    assert_rejected("gather --indices - --axis 1 table.npy", "axis 1 of the table has a size of 5", b"5")
    assert_rejected("gather --indices - --shape 4,30 table.npy", "(4, 30) contradicts", b"0")
    assert_rejected("scatter --indices i.npy --axis 2 --into table.npy v.npy", "(4, 2, 3, 6), but indices of the shape")
    assert_rejected("scatter --indices i.npy --count 3 -", "but the indices have 2 axes", np.zeros(6))


def test_gather_read_methods():
    # Few indices of short rows, in several slabs; of long rows; rows above one batch; and several batches a slab.
    cases = [((3, 300_000), 1, 60), ((2, 50, 9000), 1, 20), ((2, 2, 2_100_000), 1, 3), ((2, 9, 5000), 1, 500)]
    for shape, axis, count in cases:
        table = generate_array(shape, "u1")
        indices = rng.integers(0, shape[axis], count)
        mask = np.arange(count) % 3 != 1
        save_arrays(table=table, i=indices, masked=np.where(mask, indices, 2**40), mask=mask)
        expected = table.take(indices, axis)
        assert_output(f"gather --indices i.npy --axis {axis} -", expected, table)
        expected[:, ~mask] = 0
        assert_output(f"gather --indices masked.npy --mask mask.npy --axis {axis} table.npy", expected)


def test_invalid_index_writes_nothing():
    indices = np.zeros(600_000, "i4")
    indices[-1] = 7
    save_arrays(table=generate_array((2, 7), "u1"), i=indices, v=np.zeros((2, indices.size), "u1"))
    Path("stdout.npy").symlink_to("/dev/stdout")
    for command in ["gather table.npy", "scatter --into table.npy v.npy"]:
        arguments = f"slm {command} stdout.npy --axis 1 --indices i.npy".split()
        process = subprocess.run(arguments, capture_output=True, check=False)
        assert (process.returncode, process.stdout) == (2, b"")
        assert b"index 7 at position 599999 of 'i.npy'" in process.stderr


def test_text_indices():
    table = generate_array((12, 2), "f4")
    save_arrays(table=table)
    command = "gather --negative from-end table.npy --indices"
    saved_text = io.BytesIO()
    np.savetxt(saved_text, [7, 10, -1, 2], header="index \xb0", encoding="utf-8")
    for text in [
        b"7\n10\n-1\n2\n",
        b"\xef\xbb\xbf7, 010,\r\n\r\n\t-1 +2",
        b"[7, 10,\r -1, 2] # a list",
        saved_text.getvalue(),
    ]:
        assert_output(f"{command} -", table[[7, 10, -1, 2]], text)
    assert_output(f"{command} -", table[:0], b"\n")
    indices = rng.integers(0, 12, 300_000)
    Path("i.txt").write_text("\r\n".join(map(str, indices)))
    assert_output(f"{command} i.txt --index-type u8", table[indices])
    invalid_texts = [
        (b"index\n1\n", "line 1 of '-' has 'index', which is not an integer; remove a header line"),
        (b"1\r\n2\r\n3.5\r\n", "line 3 of '-' has '3.5', which is not an integer"),
        (b"1\nnan\n", "line 2 of '-' has 'nan'"),
        (b"1\n- 1\n", "line 2 of '-' has '-'"),
        (b",0\n0,5\n", "line 1 of '-' has an empty field"),
        (b"1\n2, ,3\n", "line 2 of '-' has an empty field"),
        (b"1\n\n2 12\n", "index 12 at position 2 (line 3) of '-' is out of range: the table has 12 rows"),
        (b"9223372036854775807", "index 9223372036854775807 at position 0"),
        (b"9223372036854775808", "overflows int64"),
        (b"1" * 64, "more than 63 characters"),
        ("1\n".encode("utf-16"), "UTF-16"),
        (np.uint32([35, 1]).tobytes(), "for raw indices, --index-type is required"),
    ]
    for text, expected_message in sample_cases(invalid_texts):
        assert_rejected(f"{command} -", expected_message, text)


def test_npy_kernel_arguments():
    Path("k.cl").write_text("""kernel void k(global float *a, global int *twice, global float *none)
                               { size_t i = get_global_id(0); twice[i] = 2 * a[i]; a[i] += i; }""")
    array = np.asfortranarray(rng.integers(0, 99, (2, 3)).astype(">f4"))
    twice = (2 * array).astype("i4", order="C")
    save_arrays(a=array, none=generate_array((0, 2), "f4"), twice=twice, wide=array.astype("f8"))
    run = "run k.cl --groups 1 --group-size 6"
    run_slm(f"{run} in:a.npy out:out.npy:24 inout:none.npy")
    assert Path("out.npy").read_bytes() == serialize_array(twice.ravel())
    assert Path("none.npy").read_bytes() == serialize_array(generate_array((0, 2), "f4"))
    run_slm(f"{run} in:a.npy out:out.npy:24 in:none.npy --expect twice.npy")
    assert Path("out.npy").read_bytes() == serialize_array(twice)
    run_slm(f"{run} inout:a.npy out:raw:24 in:none.npy")
    assert Path("a.npy").read_bytes() == serialize_array((array + np.arange(6).reshape(2, 3)).astype(">f4", order="C"))
    assert "says float64, but the kernel's parameter" in run_slm(f"{run} in:wide.npy out:raw:24 in:none.npy", status=2)


def test_invalid_input_is_rejected():
    valid_npy = serialize_array(generate_array((3, 5), "f4"))
    for arguments, expected_message in [
        ("permute --type i32", "int32 contradicts the .npy header of '-', which says float32"),
        ("permute --shape 5,3", "(5, 3) contradicts"),
        ("permute --shape -1", "(-1,) contradicts"),
        ("permute --offset 64", "--offset 64 contradicts"),
        ("transpose --elem-bytes 8", "--elem-bytes 8 contradicts"),
        ("transpose --rows 5 --cols 3", "--cols contradicts"),
        ("reshuffle gather --lanes 2 --stride 2", "15 elements, which is not a whole number"),
        ("permute --slice 3", "index 3 is out of range for axis 0"),
        ("permute --slice :,:,:", "specifies 3 axes"),
        ("permute --slice ::0", "must not be 0"),
        ("permute --slice 1;2", "see character 2"),
        ("permute --axes 1,-1", "axis 1 repeats"),
        ("permute --axes 0,2", "axis 2 is out of range"),
        ("permute --shape -1,-1", "only one size"),
        ("permute --scale 1,nan", "finite numbers"),
    ]:
        assert_rejected(f"{arguments} -", expected_message, valid_npy)
    for data, expected_message in [
        (valid_npy[:-1], "truncated: its header requires 60 bytes of data, but the file has 59"),
        (valid_npy[:100], "ends within its header"),
        (valid_npy[:7], "ends within its header"),
        (serialize_array(np.array([{}, None])), "object array"),
        (serialize_array(np.zeros(2, [("a", "i4"), ("b", "O")])), "object array"),
        (valid_npy.replace(b"NUMPY\1", b"NUMPY\4"), "version 4.0 is unsupported"),
        (valid_npy.replace(b"\n", b"\r\n"), "CRLF"),
        (valid_npy.replace(b"<f4", b"<f3"), "unknown element type '<f3'"),
        (valid_npy.replace(b"(3, 5)", b"(3,-5)"), "a non-negative integer"),
        (valid_npy.replace(b"(3, 5), }" + b" " * 20, b"(99999999999, 99999999999), }"), "overflows"),
        (valid_npy.replace(b"'shape'", b"'shope'"), "unknown key"),
    ]:
        Path("bad.npy").write_bytes(data)
        assert_rejected("permute bad.npy", expected_message)
    assert_rejected("transpose -", "truncated", valid_npy[:-1])
    Path("bad.npy").write_bytes(b"1,2,3\n")
    assert_rejected("permute --type u8 bad.npy", "no .npy signature")
    assert_rejected("permute --type u8 --shape 5 -", "longer than the 5 bytes", b"123456")
    assert_rejected("permute --type u8 --offset 7 -", "has only 6 bytes", b"123456")
    Path("two.npy").write_bytes(valid_npy + valid_npy)
    assert "would be lost" in run_slm("permute two.npy two.npy", status=2)


def measure_command(command):
    """Runs `command` with stderr on a pseudoterminal. Returns its peak RSS in MiB, and its stderr."""
    master_fd, slave_fd = pty.openpty()
    # A direct child would inherit this process's peak RSS, so a second interpreter runs and measures the command.
    peak = "import os, resource, sys; assert os.system(sys.argv[1]) == 0; print(resource.getrusage(-1).ru_maxrss)"
    kib = subprocess.run(
        [sys.executable, "-c", peak, command], stdout=subprocess.PIPE, stderr=slave_fd, check=True
    ).stdout
    os.write(slave_fd, b".")
    stderr = b""
    while not stderr.endswith(b"."):
        stderr += os.read(master_fd, 1 << 16)
    return int(kib) >> 10, stderr


def test_out_of_core_transpose():
    rows, cols = 9001, 8191
    matrix = np.arange(rows * cols, dtype="u4").reshape(rows, cols)
    matrix.tofile("big")
    matrix[:2].tofile("small")
    command = f"slm transpose --type u32 --cols {cols} --rows"
    for _ in range(2):  # the first iteration compiles the kernels
        baseline_mib, baseline_stderr = measure_command(f"{command} 2 small out")
        peak_mib, stderr = measure_command(f"{command} {rows} big out.npy")
    assert peak_mib <= baseline_mib + 256 or "SLM_TEST_SANITIZED" in os.environ, (peak_mib, baseline_mib)
    assert baseline_stderr == b"."
    assert re.fullmatch(rb"(\rslm: \d+%, \d+ of 281 MiB in \d+ s)+\r +\r\.", stderr), stderr
    assert np.array_equal(np.load("out.npy", mmap_mode="r"), matrix.T)
    # With pipes for input and output, the input is spooled to a temporary file.
    Path("scratch").mkdir()
    measure_command(f"cat big | TMPDIR=scratch {command} {rows} - - | cmp -i 0:128 - out.npy && rmdir scratch")
    assert "set TMPDIR" in subprocess.getoutput(f"cat big | TMPDIR=absent {command} {rows} - -")


def create_sparse_table(shape, dtype, rows):
    """Creates table.npy, whose rows other than `rows` are holes, and returns its memory map."""
    table = np.lib.format.open_memmap("table.npy", "w+", dtype, shape)
    with Path("table.npy").open("r+b") as file:
        for row in rows:
            file.seek(table.offset + int(row) * table.strides[0])
            file.write(rng.bytes(table.strides[0]))
    return table


def assert_bounded_memory(command):
    peak_mib, _ = measure_command(command)
    assert peak_mib <= 256 or "SLM_TEST_SANITIZED" in os.environ, (command, peak_mib)


def test_gather_from_large_table():
    row_count = 10 << 20
    rows = np.array([row_count - 1, 0, 1, 3, *rng.integers(0, row_count, 50)])
    table = create_sparse_table((row_count, 256), "u4", rows)
    indices = rng.choice(rows, 5000)
    save_arrays(i=indices)
    assert_bounded_memory("slm gather --indices i.npy table.npy out.npy")
    assert np.array_equal(np.load("out.npy"), table[indices])
    # 300 MiB of output, and 40 million indices.
    save_arrays(i=np.tile(indices, 60))
    assert_bounded_memory("slm gather --indices i.npy table.npy /dev/null")
    assert_bounded_memory("truncate -s 40M i && slm gather --indices i --index-type u8 --type u8 i /dev/null")


def test_dense_indices_in_large_table():
    # The table exceeds a gather's memory and a scatter's part, and the indices exceed a gather's largest batch.
    table = generate_array((37_000_000,), "u4")
    indices = rng.integers(0, table.size, 7_000_000)
    save_arrays(table=table, i=indices)
    assert_bounded_memory("slm gather --indices i.npy table.npy out.npy")
    assert np.array_equal(np.load("out.npy"), table[indices])
    assert_scatter_matches(table, np.append(indices[:300_000], [-1, 0]), 0)
    assert_bounded_memory("slm scatter --indices i.npy --negative from-end --into table.npy v.npy out.npy")


def test_random_indexed_moves():
    generator = random.Random(os.environ.get("SLM_TEST_SEED", "1"))
    for _ in range(int(os.environ.get("SLM_TEST_CASES", "3"))):
        rank = generator.randint(1, 4)
        shape = [generator.choice([1, 2, 3, generator.randint(1, int(1e7 ** (1 / rank)))]) for _ in range(rank)]
        table = rng.integers(0, 99, shape).astype(generator.choice(["u1", ">i2", "f4"]), order=generator.choice("CF"))
        axis = generator.randrange(-rank, rank)
        max_count = max(1, 10**6 * shape[axis] // table.size)
        index_shape = generator.choice([(), (0,), (2, 3), (generator.randint(1, max_count),), (min(99, max_count),)])
        indices = rng.integers(-shape[axis], shape[axis], index_shape, generator.choice(["i4", "i8"]))
        assert_scatter_matches(table, indices, axis)
        command = f"gather --indices i.npy --negative from-end --axis {axis} {generator.choice(['-', 'table.npy'])}"
        assert_output(command, np.asarray(table.take(indices, axis)), table)


def generate_slice_item(size, generator):
    if size > 0 and generator.random() < 0.15:
        index = generator.randrange(-size, size)
        return index, str(index)
    bounds = [generator.choice([None, None, generator.randint(-size - 2, size + 2)]) for _ in range(2)]
    parts = [*bounds, generator.choice([None, None, 1, -1, -1, 2, -3, 50])]
    return slice(*parts), ":".join("" if part is None else str(part) for part in parts)


def test_random_views():
    generator = random.Random(os.environ.get("SLM_TEST_SEED", "1"))
    for _ in range(int(os.environ.get("SLM_TEST_CASES", "3"))):
        rank = generator.randint(1, 4)
        shape = [generator.choice([1, 2, 3, generator.randint(1, int(3e7 ** (1 / rank)))]) for _ in range(rank)]
        array = generate_array(shape, generator.choice(["u1", ">i2", "i4", "S3", "c16"]))
        items = [generate_slice_item(size, generator) for size in shape[: generator.randint(1, rank)]]
        expected = array[(*(item for item, _ in items), ...)]
        axes = generator.sample(range(expected.ndim), expected.ndim)
        expected = expected.transpose(axes)
        arguments = f"permute --slice={','.join(text for _, text in items)}"
        arguments += f" --axes {','.join(map(str, axes))}" if axes else ""
        if array.dtype.kind in "iu" and generator.random() < 0.4:
            arguments, expected = f"{arguments} --to f64", expected.astype("f8")
        data = serialize_array(array.copy(order=generator.choice("CF")))
        if array.dtype.name in ("uint8", "int32") and generator.random() < 0.6:
            shape[generator.choice([0, rank - 1])] = -1
            arguments, data = f"{arguments} --type {array.dtype} --shape {','.join(map(str, shape))}", array.tobytes()
        Path("in").write_bytes(data)
        arguments += generator.choice([" in", " -"])
        if generator.random() < 0.5:
            assert_output(arguments, expected, data)
        else:
            assert run_slm(f"{arguments} -", data) == expected.tobytes(), (arguments, array.shape)


globals()[sys.argv[1]]()
