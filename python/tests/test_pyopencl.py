import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.tools
import pytest
from numpy.testing import assert_array_equal

import slm

SQUARE = np.arange(64 * 64, dtype="f4").reshape(64, 64)


@pytest.fixture(scope="module")
def queue():
    context = cl.create_some_context(answers=["portable"])
    return cl.CommandQueue(context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)


def test_result_uses_source_queue(queue):
    square = cl.array.to_device(queue, SQUARE, allocator=cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue)))
    result = slm.copy(square[60:3:-1, 5:].T)
    assert result.queue is queue
    assert_array_equal(result.get(), SQUARE[60:3:-1, 5:].T)
    slm.copyto(square, square.T)
    assert_array_equal(square.get(), SQUARE.T)
    assert slm.copy(square[:0]).shape == (0, 64)


def test_copyto_detects_sub_buffer_overlap(queue):
    parent = cl.array.to_device(queue, SQUARE)
    sub_array = cl.array.Array(queue, (32, 64), "f4", data=parent.data.get_sub_region(16 * 256, 32 * 256))
    slm.copyto(parent[:32], sub_array)
    assert_array_equal(parent.get()[:32], SQUARE[16:48])


def test_copyto_is_asynchronous_and_waits_for_events(queue):
    other_queue = cl.CommandQueue(queue.context)
    src, dst = cl.array.to_device(other_queue, 0 * SQUARE), cl.array.empty(queue, SQUARE.shape, "f4")
    user_event = cl.UserEvent(queue.context)
    written = cl.enqueue_copy(other_queue, src.data, SQUARE, wait_for=[user_event], is_blocking=False)
    src.add_event(written)
    try:
        slm.copyto(dst, src.T)
        assert dst.events[-1].command_execution_status != cl.command_execution_status.COMPLETE
        assert src.events[-1] == dst.events[-1]
    finally:
        user_event.set_status(cl.command_execution_status.COMPLETE)
    assert_array_equal(dst.get(), SQUARE.T)


def test_gather_releases_gil_while_waiting(queue):
    table, indices = cl.array.to_device(queue, SQUARE), cl.array.to_device(queue, np.int64([0, 0]))
    slm.gather(table, indices)
    user_event = cl.UserEvent(queue.context)
    indices.add_event(cl.enqueue_copy(queue, indices.data, np.int64([-1, 2]), wait_for=[user_event], is_blocking=False))
    # A Python thread completes the user event, so the test deadlocks if slm.gather holds the GIL.
    with ThreadPoolExecutor() as pool:
        threading.Timer(0.1, user_event.set_status, [cl.command_execution_status.COMPLETE]).start()
        assert_array_equal(pool.submit(slm.gather, table, indices).result().get(), SQUARE[[-1, 2]])


def test_mixed_host_and_device_arguments(queue):
    square, host_result = cl.array.empty(queue, SQUARE.shape, "f4"), np.zeros_like(SQUARE)
    slm.copyto(square.T, SQUARE)
    slm.copyto(host_result, square.T)
    assert_array_equal(host_result, SQUARE)
    slm.scatter(square[1:], [0, 0], SQUARE[:2], op="add")
    slm.gather(square, [1], out=host_result[:1])
    assert_array_equal(host_result[0], SQUARE.T[1] + SQUARE[0] + SQUARE[1])


@pytest.mark.parametrize("op", [None, "add"])
def test_threads_scatter_into_different_rows_of_a_strided_table(queue, op):
    square, expected = cl.array.to_device(queue, SQUARE), SQUARE.copy()
    crop = np.s_[:3:-2, 4:36]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda row: slm.scatter(square[crop], [row], SQUARE[row, :32], op), range(20)))
    expected[crop][:20] = SQUARE[:20, :32] + (expected[crop][:20] if op else 0)
    assert_array_equal(square.get(), expected)


@pytest.mark.parametrize("axis", [0, -1])
def test_indexed_moves_on_any_axis_of_a_view(queue, axis):
    crop, indices = np.s_[40:8:-1, ::2], np.random.default_rng(0).integers(-32, 32, (32, 32))
    square, device_indices, expected = (
        cl.array.to_device(queue, SQUARE),
        cl.array.to_device(queue, indices),
        SQUARE.copy(),
    )
    assert_array_equal(
        slm.gather(square[crop], device_indices[:, 3], axis=axis).get(), SQUARE[crop].take(indices[:, 3], axis)
    )
    result = slm.gather_along_axis(square[crop], device_indices.T, axis)
    assert_array_equal(result.get(), np.take_along_axis(SQUARE[crop], indices.T, axis))
    slm.scatter_along_axis(square[crop], device_indices, result[0], axis, "add")
    key = list(np.indices(indices.shape))
    key[axis] = indices
    np.add.at(expected[crop], tuple(key), np.broadcast_to(result.get()[0], indices.shape))
    assert_array_equal(square.get(), expected)


def test_index_error_leaves_the_table_unchanged(queue):
    square = cl.array.to_device(queue, SQUARE)
    for indices in [0, 64], cl.array.to_device(queue, np.int64([0, 64])):
        with pytest.raises(IndexError, match="index 64 at position 1"):
            slm.scatter(square, indices, 1, "add")
    assert_array_equal(square.get(), SQUARE)


def test_invalid_arguments_are_rejected(queue):
    square = cl.array.to_device(queue, SQUARE)
    with pytest.raises(IndexError, match="index 64 at position 1"):
        slm.gather(square, [0, 64])
    with pytest.raises(TypeError, match=r"table is a pyopencl.*Buffer; expected an array"):
        slm.gather(square.data, [0])
    with pytest.raises(ValueError, match="has no queue"):
        slm.copy(square.with_queue(None))
    with pytest.raises(ValueError, match="another OpenCL context"):
        slm.copyto(square, cl.array.to_device(cl.CommandQueue(cl.Context([queue.device])), SQUARE).T)


def test_device_header_compiles(queue):
    source = "#include <slm/device.h>\nkernel void set_int(global int *v) { int x[2]; simd_iota(x, 3, 1); *v = x[1]; }"
    result = cl.array.to_device(queue, np.int32([0]))
    program = cl.Program(queue.context, source).build(["-I", slm.include_dir()])
    program.set_int(queue, (1,), None, result.data).wait()
    assert result.get() == 4
