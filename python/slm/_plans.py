"""LRU caches of libslm contexts and plans."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from functools import lru_cache

from . import _native
from ._dtypes import get_byte_swap_size, get_conversion_types
from ._views import Factors, IndexedMove, Layout


def pack_integers(numbers: Iterable[int]) -> bytes:
    return array("q", numbers).tobytes()


@lru_cache(maxsize=1)
def get_host_context() -> _native.Context:
    return _native.context_create_deferred()


@lru_cache(maxsize=16)
def get_queue_context(queue: int) -> _native.Context:
    """Returns a context that retains `queue`, so the driver cannot reuse the handle while it is a cache key."""
    return _native.context_adopt_queue(queue)


@lru_cache(maxsize=256)
def get_copy_plan(context: _native.Context, dst: Layout, src: Layout, factors: Factors | None) -> _native.Plan:
    elem_bytes, shape, dst_strides, src_strides = src.dtype.itemsize, dst.shape, dst.strides, src.strides
    types = _native.UNTYPED, _native.UNTYPED
    if word_bytes := get_byte_swap_size(dst.dtype, src.dtype):
        # A byte swap is a copy with an additional, reversed innermost axis.
        shape += (elem_bytes // word_bytes, word_bytes)
        dst_strides += (word_bytes, 1)
        src_strides += (word_bytes, -1)
        elem_bytes = 1
    elif factors or dst.dtype != src.dtype:
        types = get_conversion_types(dst.dtype, src.dtype)
    lists = pack_integers(shape), pack_integers(dst_strides), pack_integers(src_strides)
    return _native.plan_copy(context, elem_bytes, *lists, types, factors or (b"", b"", 0))


@lru_cache(maxsize=64)
def get_indexed_plan(context: _native.Context, move: IndexedMove) -> _native.Indexed:
    return _native.indexed_create(context, *move)


def clear_cache() -> None:
    """Destroys all cached plans, and releases their contexts and queues."""
    for cache in get_copy_plan, get_indexed_plan, get_queue_context, get_host_context:
        cache.cache_clear()
