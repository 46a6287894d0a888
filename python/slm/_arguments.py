"""Validates the arguments of the public functions, and converts them to View and Factors objects."""

import operator
import sys
from array import array
from datetime import date, timedelta
from typing import Any, SupportsComplex, SupportsFloat, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._dtypes import BFLOAT16, LIBRARY_TYPES, DType, to_native_byte_order
from ._foreign import import_dlpack_tensor
from ._host import HOST
from ._views import Factors, Shape, View


def _reject_masked_elements(value: Any) -> None:
    """Raises TypeError if `value` or a nested array has masked elements, whose data a copy would expose."""
    if (module := sys.modules.get("numpy.ma")) is None:
        return
    if isinstance(value, module.MaskedArray) and (masked_count := np.count_nonzero(module.getmask(value))):
        raise TypeError(f"the masked array has {masked_count} masked element(s); pass its .filled() or its .data")
    container_types = list, tuple, module.MaskedArray
    if isinstance(value, (list, tuple)) and any(issubclass(t, container_types) for t in set(map(type, value))):
        for item in value:
            _reject_masked_elements(item)


def _make_array_view(array: NDArray[Any]) -> View:
    if type(array) is not np.ndarray:
        _reject_masked_elements(array)
    return HOST.make_view(array)


def _resolve_lazy_bits(tensor: Any, is_destination: bool) -> Any:
    """Applies PyTorch's lazy negation and conjugation flags, which DLPack does not export."""
    for bit in "neg", "conj":
        if hasattr(tensor, f"resolve_{bit}") and getattr(tensor, f"is_{bit}")():
            if is_destination:
                raise TypeError(f"cannot write to a tensor whose is_{bit}() is true; pass its resolve_{bit}()")
            tensor = getattr(tensor, f"resolve_{bit}")()
    return tensor


def _convert_numbers(array: NDArray[Any], dtype: DType) -> NDArray[Any]:
    result = np.empty(array.shape, dtype)
    if array.dtype == np.longdouble:
        # libslm has no long double, so each number is converted from the 64-bit type that holds it exactly.
        with np.errstate(all="ignore"):
            result = _convert_numbers(array.astype(np.float64), dtype)
            for integer_type in np.int64, np.uint64:
                integers = array.astype(integer_type)
                np.copyto(result, _convert_numbers(integers, dtype), where=(integers == array) & (integers != 0))
    elif array.size:
        source = array.astype(to_native_byte_order(array.dtype), copy=False)
        HOST.copy_view(HOST.make_view(result), HOST.make_view(source), None)
    return result


def _convert_to_array(value: Any, dtype: DType | None) -> NDArray[Any]:
    """Converts a scalar, a list or an object with __array__ to an array, avoiding NumPy's truncating casts."""
    _reject_masked_elements(value)
    if dtype is not None and to_native_byte_order(dtype) not in LIBRARY_TYPES:
        return np.asanyarray(value, dtype)
    is_python_value = isinstance(value, (int, float, list, tuple))
    array: NDArray[Any] = np.asanyarray(value)
    if dtype is None or array.dtype == dtype or not (is_python_value or array.dtype.kind == "O"):
        return array
    # NumPy stores integers beyond 64 bits as objects, and converts integers in a list with floats to float64.
    if array.dtype.kind == "O" or (array.dtype == np.float64 and (np.abs(array) >= 2**53).any()):
        _reject_masked_elements(array)
        if array.dtype.kind == "O" and dtype.kind in "iu" and any(item is None for item in array.flat):
            raise TypeError(f"cannot convert None to {dtype}")
        array = np.asarray(value, np.longdouble)
    # A conversion on the host needs no fp64 support on the destination's device.
    is_real = array.dtype.kind in "biuf" or array.dtype == BFLOAT16
    return _convert_numbers(array, to_native_byte_order(dtype)) if is_real else array


def _make_foreign_view(value: Any, *, is_destination: bool = False) -> View | None:
    if (module := sys.modules.get("pyopencl.array")) and isinstance(value, module.Array):
        from . import _opencl

        return _opencl.make_device_view(value)
    if hasattr(value, "__dlpack__"):
        tensor = _resolve_lazy_bits(value, is_destination)
        return HOST.make_view(import_dlpack_tensor(tensor, is_destination=is_destination))
    if isinstance(value, np.generic):  # the buffer of a NumPy scalar may not preserve its dtype
        return HOST.make_view(np.asarray(value))
    try:
        buffer = memoryview(value)
    except TypeError:
        return None
    return HOST.make_view(np.asarray(buffer))


def _create_kind_error(value: object, name: str) -> TypeError:
    kind = type(value)
    kind_name = kind.__name__ if kind.__module__ == "builtins" else f"{kind.__module__}.{kind.__name__}"
    return TypeError(f"{name} is a {kind_name}; expected an array")


def _is_opaque_object(value: Any, dtype: DType | None) -> bool:
    """Returns whether NumPy would treat `value` as one object, which is not a number or a date for `dtype` either."""
    if isinstance(value, (list, tuple, int, float)) or hasattr(value, "__array__"):
        return False
    is_scalar = value is None or isinstance(value, (date, timedelta, SupportsFloat, SupportsIndex, SupportsComplex))
    if is_scalar and dtype is not None:
        return False
    array = np.asanyarray(value)
    return bool(array.dtype.kind == "O" and array.ndim == 0)


def parse_source(value: Any, name: str, dtype: DType | None = None) -> View:
    """Returns a view of `value`. A scalar or a list is first converted to `dtype` by libslm's rounding rules."""
    if isinstance(value, np.ndarray):
        return _make_array_view(value)
    if view := _make_foreign_view(value):
        return view
    if _is_opaque_object(value, dtype):
        raise _create_kind_error(value, name)
    return _make_array_view(_convert_to_array(value, dtype))


def parse_destination(value: Any, name: str) -> View:
    view = _make_array_view(value) if isinstance(value, np.ndarray) else _make_foreign_view(value, is_destination=True)
    if view is None or isinstance(value, np.generic):
        raise _create_kind_error(value, name)
    if view.space is HOST and not view.array.flags.writeable:
        raise ValueError(f"{name} is read-only")
    return view


def parse_indices(value: Any) -> View:
    if isinstance(value, tuple):
        raise TypeError("indices is a tuple, but only one axis can be indexed; pass a list or an array")
    view = parse_source(value, "indices")
    if view.layout.dtype.kind in "iu":
        return view
    if view.layout.size == 0:  # NumPy infers float64 for an empty list
        return HOST.allocate_array(view.layout.shape, np.dtype(np.intp))
    raise TypeError(f"indices must have an integer dtype; got {view.layout.dtype}")


def parse_dtype(dtype: Any) -> DType:
    """Accepts what numpy.dtype accepts, and PyTorch's dtypes, which have the names of NumPy's or of ml_dtypes'."""
    name = str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else dtype
    result: DType = np.dtype(name)
    return result


def _pack_doubles(values: ArrayLike | None, name: str) -> bytes:
    if values is None:
        return b""
    # array.array is microseconds faster than NumPy for built-in numbers.
    if isinstance(values, (float, int)):
        values = (values,)
    if isinstance(values, (list, tuple)) and values and isinstance(values[0], (float, int)):
        return array("d", values).tobytes()
    _reject_masked_elements(values)
    doubles = np.asarray(values, np.float64)
    if doubles.ndim > 1 or doubles.size == 0:
        raise ValueError(f"{name} has shape {doubles.shape}; expected a scalar, or a list with one value per channel")
    return doubles.tobytes()


def parse_factors(scale: ArrayLike | None, bias: ArrayLike | None, channel_axis: int, shape: Shape) -> Factors | None:
    if scale is None and bias is None:
        return None
    rank = max(len(shape), 1)
    if not -rank <= operator.index(channel_axis) < rank:
        raise np.exceptions.AxisError(channel_axis, len(shape), "channel_axis")
    return Factors(_pack_doubles(scale, "scale"), _pack_doubles(bias, "bias"), channel_axis % rank)
