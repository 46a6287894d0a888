"""The MemorySpace implementation for host memory."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native, _plans
from ._dtypes import DType
from ._foreign import make_host_array
from ._views import Factors, IndexedMove, Shape, View, get_layout


class Host:
    def make_view(self, array: NDArray[Any]) -> View:
        layout = get_layout(array.shape, array.strides, array.dtype)
        return View(array, self, _native.get_buffer_address(array) + layout.lowest_offset, layout)

    def allocate_array(self, shape: Shape, dtype: DType) -> View:
        return self.make_view(np.empty(shape, dtype))

    may_overlap = staticmethod(View.overlaps_span)

    def copy_view(self, dst: View, src: View, factors: Factors | None) -> None:
        plan = _plans.get_copy_plan(_plans.get_host_context(), dst.layout, src.layout, factors)
        _native.plan_run(plan, dst.start, dst.layout.span_bytes, src.start, src.layout.span_bytes)

    def move_indexed(self, move: IndexedMove, table: View, indices: View, items: View, axis: int, flags: int) -> None:
        plan = _plans.get_indexed_plan(_plans.get_host_context(), move)
        _native.indexed_run(plan, make_host_array(table), make_host_array(indices), make_host_array(items), axis, flags)


HOST = Host()
os.register_at_fork(after_in_child=_plans.clear_cache)
