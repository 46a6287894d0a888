"""The MemorySpace implementation for PyOpenCL arrays, imported only when an argument is a PyOpenCL array."""

import math

import numpy as np
import pyopencl as cl
from pyopencl.array import Array, to_device

from . import _native, _plans
from ._dtypes import DType
from ._views import Factors, IndexedMove, Shape, View, get_layout


def make_device_view(array: Array) -> View:
    if array.queue is None:
        raise ValueError("the PyOpenCL array has no queue; attach one with with_queue()")
    if array.size and not isinstance(array.base_data, cl.MemoryObjectHolder):
        raise TypeError(f"the PyOpenCL array is backed by {type(array.base_data).__name__}; expected a Buffer")
    layout = get_layout(array.shape, array.strides, array.dtype)
    return View(array, Queue(array.queue), int(array.offset) + layout.lowest_offset, layout)


def _get_buffer_and_offset(view: View) -> tuple[int, int]:
    buffer = view.array.base_data
    return 0 if buffer is None else buffer.int_ptr, view.start


def _describe_array(view: View, dropped_axis_count: int) -> tuple[int, int, bytes, bytes]:
    """Returns the buffer, the offset, the shape and the strides of `view`, without its last axes."""
    rank = len(view.layout.shape) - dropped_axis_count
    shape, strides = view.layout.shape[:rank], view.layout.strides[:rank]
    return *_get_buffer_and_offset(view), _plans.pack_integers(shape), _plans.pack_integers(strides)


def _get_parent_buffer(view: View) -> int:
    buffer = view.array.base_data
    return int((buffer.get_info(cl.mem_info.ASSOCIATED_MEMOBJECT) or buffer).int_ptr)


class Queue:
    def __init__(self, queue: cl.CommandQueue) -> None:
        self.queue = queue
        self.context = _plans.get_queue_context(queue.int_ptr)

    def upload_view(self, packed: View) -> View:
        return make_device_view(to_device(self.queue, np.asarray(packed.array)))

    def allocate_array(self, shape: Shape, dtype: DType) -> View:
        return make_device_view(Array(self.queue, shape, dtype))

    def may_overlap(self, first: View, second: View) -> bool:
        if not (first.layout.span_bytes and second.layout.span_bytes):
            return False
        if first.array.base_data.int_ptr == second.array.base_data.int_ptr:
            return first.overlaps_span(second)
        return _get_parent_buffer(first) == _get_parent_buffer(second)

    def _collect_events(self, *views: View) -> list[cl.Event]:
        for view in views:
            # An event of another queue may never complete unless that queue is flushed.
            if view.array.queue != self.queue:
                view.array.queue.flush()
        return [event for view in views for event in view.array.events]

    def copy_view(self, dst: View, src: View, factors: Factors | None) -> None:
        plan = _plans.get_copy_plan(self.context, dst.layout, src.layout, factors)
        events = self._collect_events(dst, src)
        wait_list = _plans.pack_integers(event.int_ptr for event in events)
        handle = _native.plan_enqueue(plan, _get_buffer_and_offset(dst), _get_buffer_and_offset(src), wait_list)
        event = cl.Event.from_int_ptr(handle, retain=False)
        dst.array.add_event(event)
        # A later write to src, possibly on another queue, must also wait for this copy.
        src.array.add_event(event)
        self.queue.flush()

    def move_indexed(self, move: IndexedMove, table: View, indices: View, items: View, axis: int, flags: int) -> None:
        # A packed row becomes the element, since libslm compiles the element's size into its fastest kernels.
        row_shape = table.layout.shape[1:]
        row_bytes = move.elem_bytes * math.prod(row_shape)
        has_packed_rows = (
            axis == 0 and not flags & _native.ALONG_AXIS and table.layout.is_packed and items.layout.is_packed
        )
        row_rank = len(row_shape) if has_packed_rows and row_bytes <= _native.MAX_ELEM_BYTES else 0
        events = self._collect_events(table, indices, items)
        _native.indexed_run_on_buffers(
            _plans.get_indexed_plan(self.context, move._replace(elem_bytes=row_bytes) if row_rank else move),
            _describe_array(table, row_rank),
            _describe_array(indices, 0),
            _describe_array(items, row_rank),
            axis,
            flags,
            _plans.pack_integers(event.int_ptr for event in events),
        )
