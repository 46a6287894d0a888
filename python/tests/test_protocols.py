import array
import ctypes
import weakref

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import slm


class Tensor:
    """Exposes `array` only through DLPack. `type_code` overrides the exported type code."""

    def __init__(self, array, type_code=None, device=1):
        self.array, self.type_code, self.device = array, type_code, device

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(**options)
        if self.type_code is not None:
            get_pointer_type = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = get_pointer_type(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
            type_code_offset = 52
            ctypes.c_uint8.from_address(tensor + type_code_offset).value = self.type_code
        return capsule


class UnversionedTensor(Tensor):
    def __dlpack__(self):
        return self.array.__dlpack__()

    def __array__(self, dtype=None, copy=None):
        return self.array

    def __setitem__(self, key, value):
        self.array[key] = value


class ImmutableTensor(UnversionedTensor):
    """Models a JAX array: the capsule has no read-only flag, but the NumPy view is read-only."""

    def __array__(self, dtype=None, copy=None):
        return np.broadcast_to(self.array, self.array.shape)


class DlpackOnlyTensor(Tensor):
    __dlpack__ = UnversionedTensor.__dlpack__


class LazyTensor(Tensor):
    """Models a PyTorch tensor with lazy negation and conjugation flags that are not applied to its memory."""

    def __init__(self, array, negative=False, conjugate=False):
        super().__init__(array)
        self.negative, self.conjugate = negative, conjugate

    def is_neg(self):
        return self.negative

    def is_conj(self):
        return self.conjugate

    def resolve_neg(self):
        return LazyTensor(-self.array, conjugate=self.conjugate)

    def resolve_conj(self):
        return LazyTensor(self.array.conj(), negative=self.negative)


def test_buffer_protocol_is_supported():
    dst = bytearray(3)
    slm.copyto(dst, memoryview(b"a-b-c")[::-2])
    assert dst == b"cba"
    assert_array_equal(slm.copy(array.array("f", [1, 2])), np.float32([1, 2]), strict=True)
    floats = (ctypes.c_float * 2)()
    slm.copyto(floats, np.float32([3, 4]))
    assert list(floats) == [3, 4]


@pytest.mark.parametrize("tensor_class", [Tensor, UnversionedTensor])
def test_dlpack_is_supported(tensor_class):
    src, dst = np.arange(64 * 64, dtype="f4").reshape(64, 64), np.zeros((64, 64), "f4")
    slm.copyto(tensor_class(dst), tensor_class(src.T))
    assert_array_equal(dst, src.T)
    assert slm.copy(tensor_class(src[:0])).shape == (0, 64)
    assert slm.copy(tensor_class(src[1, 2, ...])) == 66
    dst_reference = weakref.ref(dst)
    del dst
    assert dst_reference() is None


def test_dlpack_bfloat16():
    bits = np.uint16([0x3FC0, 0xC040])
    assert_array_equal(slm.copy(Tensor(bits, type_code=4)), np.array([1.5, -3], ml_dtypes.bfloat16), strict=True)
    slm.copyto(Tensor(bits, type_code=4), np.float64([1, 2]))
    assert bits.tolist() == [0x3F80, 0x4000]


def test_unsupported_dlpack_tensors_are_rejected():
    with pytest.raises(ValueError, match="dst is read-only"):
        slm.copyto(Tensor(np.frombuffer(b"abc", "u1")), 0)
    with pytest.raises(BufferError, match="device type 2, which is not host memory"):
        slm.copy(Tensor(np.zeros(1), device=2))
    with pytest.raises(TypeError, match="type code 3, with 64 bits"):
        slm.copy(Tensor(np.zeros(1), type_code=3))


WRITE_CALLS = [
    lambda dst: slm.copyto(dst, 7),
    lambda dst: slm.scatter(dst, [0], 7),
    lambda dst: slm.gather(np.float32([7]), [0, 0], out=dst),
]


@pytest.mark.parametrize("write", WRITE_CALLS)
@pytest.mark.parametrize(
    ("make_destination", "error", "message"),
    [
        (ImmutableTensor, ValueError, "is read-only"),
        (DlpackOnlyTensor, ValueError, "is read-only"),
        (lambda data: LazyTensor(data, negative=True), TypeError, "is_neg"),
        (lambda data: LazyTensor(data, conjugate=True), TypeError, "is_conj"),
        (lambda data: np.ma.array(data, mask=[True, False]), TypeError, "1 masked element"),
    ],
)
def test_rejected_destination_is_unchanged(write, make_destination, error, message):
    data = np.float32([1, 2])
    with pytest.raises(error, match=message):
        write(make_destination(data))
    assert data.tolist() == [1, 2]


def test_immutable_and_lazy_tensors_as_sources():
    assert slm.copy(ImmutableTensor(np.float32([1, 2]))).tolist() == [1, 2]
    assert slm.copy(LazyTensor(np.float32([1, 2]), negative=True)).tolist() == [-1, -2]
    assert slm.copy(LazyTensor(np.complex64([1 + 2j]), negative=True, conjugate=True)).tolist() == [-1 + 2j]


class ArrayLike:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return np.asanyarray(self.array, dtype)


def test_array_method_converts_as_an_array():
    dst = np.zeros(3, "u1")
    slm.copyto(dst, ArrayLike(np.float32([0.6, 1.7, 300])))
    assert dst.tolist() == [1, 2, 255]


MASKED = np.ma.array([1, 0], mask=[False, True])


@pytest.mark.parametrize(
    "call",
    [
        lambda: slm.copy(MASKED),
        lambda: slm.copy([[MASKED]]),
        lambda: slm.copy(ArrayLike(MASKED)),
        lambda: slm.copy(np.ma.array([(1, 2)], "i2,i2", mask=[(False, True)])),
        lambda: slm.copy(np.zeros(2), scale=MASKED),
        lambda: slm.copyto(np.zeros(2), np.ma.masked),
        lambda: slm.copyto(np.zeros(2), [1, np.ma.masked]),
        lambda: slm.copyto(np.zeros(2, "c8"), ArrayLike(MASKED)),
        lambda: slm.gather(np.zeros(2), MASKED),
        lambda: slm.scatter(np.zeros(2), [0, 1], MASKED),
    ],
)
def test_masked_elements_are_rejected(call):
    with pytest.raises(TypeError, match="1 masked element"):
        call()


def test_masked_array_without_masked_elements():
    assert slm.copy(np.ma.array(np.float32([1, 2]), mask=False)).tolist() == [1, 2]


@pytest.mark.parametrize(("name", "expected"), [("float16", np.float16), ("bfloat16", ml_dtypes.bfloat16)])
def test_copy_accepts_torch_dtypes(name, expected):
    dtype = type("dtype", (), {"__module__": "torch", "__str__": lambda _: f"torch.{name}"})()
    assert_array_equal(slm.copy(np.float32([1.5]), dtype), np.array([1.5], expected), strict=True)


def test_gather_returns_the_tensor_passed_as_out():
    out = Tensor(np.zeros((2, 1), "f4"))
    assert slm.gather_along_axis(Tensor(np.float32([[1, 2], [3, 4]])), Tensor(np.array([[1], [0]])), 1, out=out) is out
    assert out.array.tolist() == [[2], [3]]
