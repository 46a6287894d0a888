"""Bindings for libslm; see include/slm/host. Each `bytes` argument is a packed array of 8-byte values."""

from typing import Final, TypeAlias, type_check_only

VERSION: Final[str]

UNTYPED: Final[int]
CHAR: Final[int]
UCHAR: Final[int]
SHORT: Final[int]
USHORT: Final[int]
INT: Final[int]
UINT: Final[int]
LONG: Final[int]
ULONG: Final[int]
HALF: Final[int]
FLOAT: Final[int]
DOUBLE: Final[int]
BFLOAT16: Final[int]
BOOL: Final[int]

GATHER: Final[int]
SCATTER: Final[int]

SCATTER_REPLACE: Final[int]
SCATTER_ADD: Final[int]
SCATTER_MIN: Final[int]
SCATTER_MAX: Final[int]

MAX_ELEM_BYTES: Final[int]

# The flags of a gather or a scatter.
ALONG_AXIS: Final[int]  # as in numpy.take_along_axis; otherwise as in numpy.take
ALL_OR_NOTHING: Final[int]  # nothing is written if an index is out of range
KEEPS_LAST: Final[int]
SWAPS_TABLE_BYTES: Final[int]

class Error(RuntimeError): ...

@type_check_only
class Context: ...

@type_check_only
class Plan: ...

@type_check_only
class Indexed: ...

_BufferAndOffset: TypeAlias = tuple[int, int]
_DeviceArray: TypeAlias = tuple[int, int, bytes, bytes]  # buffer, offset of the lowest byte, shape, strides

def get_buffer_address(array: object, /) -> int:
    """Returns the address of the first element of `array`."""

def parse_dlpack_capsule(
    capsule: object, /
) -> tuple[int, tuple[int, ...], tuple[int, ...] | None, tuple[int, int, int], bool | None]:
    """Returns (address, shape, strides in elements, (type code, bits, lanes), read_only).

    `read_only` is None for an unversioned capsule.
    """

def context_create_deferred() -> Context:
    """Creates a context for host memory, which opens its device when a move first needs a kernel."""

def context_adopt_queue(queue: int, /) -> Context: ...
def context_force_device(context: Context, /) -> None:
    """Disables native moves, so that tests reach the kernels with small arrays."""

def try_native_copy(context: Context, dst: object, src: object, types: tuple[int, int], /) -> bool:
    """Copies between two buffer-protocol objects without a plan. `types` are the slm_type of `dst` and of `src`.

    Returns False, with no effect, if the copy needs a kernel or a temporary array, or if it is invalid.
    """

def plan_copy(
    context: Context,
    elem_bytes: int,
    shape: bytes,
    dst_strides_bytes: bytes,
    src_strides_bytes: bytes,
    dst_and_src_type: tuple[int, int],
    scales_biases_and_channel_axis: tuple[bytes, bytes, int],
    /,
) -> Plan: ...
def plan_run(plan: Plan, dst: int, dst_bytes: int, src: int, src_bytes: int, /) -> None: ...
def plan_enqueue(plan: Plan, dst: _BufferAndOffset, src: _BufferAndOffset, wait_list: bytes, /) -> int:
    """Returns a cl_event handle, which the caller must release."""

def indexed_create(
    context: Context, direction: int, elem_bytes: int, index_bytes: int, negative_from_end: bool, op: int, type: int, /
) -> Indexed: ...
def indexed_run(indexed: Indexed, table: object, indices: object, items: object, axis: int, flags: int, /) -> None:
    """Gathers into `items`, or scatters from `items`, which is broadcast. The arrays support the buffer protocol."""

def indexed_run_on_buffers(
    indexed: Indexed,
    table: _DeviceArray,
    indices: _DeviceArray,
    items: _DeviceArray,
    axis: int,
    flags: int,
    wait_list: bytes,
    /,
) -> None:
    """Enqueues the gather or scatter, and blocks until it completes. Ignores ALL_OR_NOTHING."""
