import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import slm
from slm import _plans

POOL_SCRIPT = """
import ctypes, multiprocessing, os, sys
import numpy as np

# Returns whether a driver started its threads to run a kernel.
def transpose_matrix(first):
    import slm
    slm._native.context_force_device(slm._plans.get_host_context())
    square = first + np.arange(64 * 64, dtype="f4").reshape(64, 64)
    thread_count = len(os.listdir("/proc/self/task"))
    assert (slm.copy(square.T) == square.T).all()
    assert (slm.gather(square, [3, -1]) == square[[3, -1]]).all()
    return "kernel" if len(os.listdir("/proc/self/task")) > thread_count else "native"

def initialize_drivers():
    opencl = ctypes.CDLL("libOpenCL.so.1")
    platforms, count = (ctypes.c_void_p * 16)(), ctypes.c_uint()
    opencl.clGetPlatformIDs(16, platforms, ctypes.byref(count))
    for platform in platforms[: count.value]:
        opencl.clGetDeviceIDs(ctypes.c_void_p(platform), ctypes.c_uint64(0xFFFFFFFF), 0, None, ctypes.byref(count))

if __name__ == "__main__":
    method, setup_code = sys.argv[1:]
    exec(setup_code)
    with multiprocessing.get_context(method).Pool(1) as pool:
        print(*pool.map(transpose_matrix, [1]))
    transpose_matrix(2)
"""


def run_python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=120)


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("method", "setup_code", "expected_backend"),
    [
        ("fork", "import slm", "kernel"),
        ("fork", "transpose_matrix(0)", "native"),
        ("fork", "import pyopencl; pyopencl.get_platforms()[0].get_devices()", "native"),
        ("fork", "import pyopencl", "kernel"),
        ("fork", "initialize_drivers()", "native"),
        ("fork", "import slm; initialize_drivers()", "native"),
        ("spawn", "transpose_matrix(0)", "kernel"),
    ],
)
def test_child_process_selects_backend(tmp_path, method, setup_code, expected_backend):
    script = tmp_path / "pool.py"
    script.write_text(POOL_SCRIPT)
    result = run_python(script, method, setup_code)
    assert (result.stdout, result.returncode) == (f"{expected_backend}\n", 0), result.stderr


FIRST_CALL_SCRIPT = """
import threading
import slm

def copy_bytes():
    barrier.wait()
    results.append(slm.copy(b"abc").tobytes())

slm._native.context_force_device(slm._plans.get_host_context())
barrier, results = threading.Barrier(4), []
threads = [threading.Thread(target=copy_bytes) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(results)
"""


def test_concurrent_initialization_succeeds():
    result = run_python("-c", FIRST_CALL_SCRIPT)
    assert result.stdout == f"{[b'abc'] * 4}\n", result.stderr


def test_error_names_unknown_device():
    script = "import numpy, slm; print(slm.copy(b'abc')); slm.copy(numpy.zeros(200 << 20, 'u1'))"
    result = run_python("-c", script, SLM_DEVICE="nonexistent")
    assert result.stdout == "[97 98 99]\n"
    assert re.search(r"^(ValueError|slm.Error): .*nonexistent", result.stderr, re.MULTILINE)


def test_plan_cache_is_bounded_across_threads():
    line = np.arange(4096, dtype="f4")
    capacity = _plans.get_copy_plan.cache_info().maxsize
    sizes = range(2000, 2000 + 2 * capacity)
    with ThreadPoolExecutor(4) as pool:
        for size, result in zip(sizes, pool.map(lambda size: slm.copy(line[:size], scale=1), sizes), strict=True):
            assert_array_equal(result, line[:size])
    assert _plans.get_copy_plan.cache_info().currsize == capacity


def test_plan_is_cached():
    slm.clear_cache()
    for offset in range(3):
        slm.copy(np.zeros(3000, "f4")[offset : offset + 2000], scale=2)
    assert _plans.get_copy_plan.cache_info()[:2] == (2, 1)
