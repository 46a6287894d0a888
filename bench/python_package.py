#!/usr/bin/env python3
"""Times the Python package against NumPy with cached plans and preallocated outputs, and validates the results."""

import argparse
import math
import operator
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean, median
from typing import Any, TypeAlias
from unittest import mock

import numpy as np
from numpy.typing import NDArray

import slm
from slm import _native

Array: TypeAlias = NDArray[Any]
Call: TypeAlias = Callable[[], object]

MIB = 1 << 20
RANDOM = np.random.default_rng(1)

# Each entry is a dtype, a base shape, and a function that returns the view. An extent of 0 scales with the benchmark
# size.
VIEWS: dict[str, tuple[str, tuple[int, ...], Callable[[Array], Array]]] = {
    "transpose, f32": ("f4", (0, 0), lambda a: a.T),
    "transpose, f64": ("f8", (0, 0), lambda a: a.T),
    "transpose, u8": ("u1", (0, 0), lambda a: a.T),
    "HWC to CHW, u8": ("u1", (0, 0, 3), lambda a: a.transpose(2, 0, 1)),
    "CHW to HWC, f32": ("f4", (3, 0, 0), lambda a: a.transpose(1, 2, 0)),
    "NCHW to NHWC, f32": ("f4", (0, 64, 28, 28), lambda a: a.transpose(0, 2, 3, 1)),
    "attention heads, f16": ("f2", (0, 128, 12, 64), lambda a: a.transpose(0, 2, 1, 3)),
    "pixel shuffle, f32": ("f4", (3, 2, 2, 0, 0), lambda a: a.transpose(0, 3, 1, 4, 2)),
    "patches, u8": ("u1", (0, 16, 0, 16, 3), lambda a: a.transpose(0, 2, 1, 3, 4)),
    "volume reversed, u16": ("u2", (0, 0, 0), lambda a: a.T),
    "quarter turn, RGB": ("u1", (0, 0, 3), np.rot90),
    "mirror, RGB": ("u1", (0, 0, 3), lambda a: a[:, ::-1]),
    "BGR to RGB": ("u1", (0, 0, 3), lambda a: a[..., ::-1]),
    "RGBA to RGB": ("u1", (0, 0, 4), lambda a: a[..., :3]),
    "one channel of two, i16": ("i2", (0, 2), lambda a: a[:, 0]),
    "every second pixel, f32": ("f4", (0, 0), lambda a: a[::2, ::2]),
    "reversed, f64": ("f8", (0,), lambda a: a[::-1]),
    "grey to RGB": ("u1", (0, 0, 1), lambda a: np.broadcast_to(a, (*a.shape[:2], 3))),
    "one value, f32": ("f4", (0,), lambda a: np.broadcast_to(a[0], a.shape)),
    "crop, f32": ("f4", (0, 0), lambda a: a[1:-1, 1:-1]),
    "upside down, f32": ("f4", (0, 0), lambda a: a[::-1]),
    "contiguous": ("u1", (0,), lambda a: a),
}


def generate_array(shape: tuple[int, ...], dtype: str) -> Array:
    return np.frombuffer(RANDOM.bytes(math.prod(shape) * np.dtype(dtype).itemsize), dtype).reshape(shape).copy()


def generate_view(name: str, size_bytes: int) -> Array:
    """Return the view VIEWS[name] of a random array, with at least `size_bytes` bytes."""
    dtype, pattern, make_view = VIEWS[name]

    def make_shape(extent: int) -> tuple[int, ...]:
        return tuple(size or extent for size in pattern)

    extent = 1
    while make_view(np.broadcast_to(np.zeros((), dtype), make_shape(extent))).nbytes < size_bytes:
        extent += 1 + extent // 64
    return make_view(generate_array(make_shape(extent), dtype))


def time_calls(*calls: Call, rounds: int = 3, repeats: int = 3) -> list[float]:
    """Return each call's minimum time in seconds. The calls are interleaved, so system load affects them equally."""
    best = [math.inf] * len(calls)
    for _ in range(rounds):
        for i, call in enumerate(calls):
            for _ in range(repeats):
                start = time.perf_counter()
                call()
                best[i] = min(best[i], time.perf_counter() - start)
    return best


def validate_result(name: str, is_correct: bool) -> None:
    if not is_correct:
        sys.exit(f"{name}: slm returned an incorrect result")


def time_view(name: str, size_bytes: int) -> tuple[float, float]:
    view = generate_view(name, size_bytes)
    actual, expected = np.empty(view.shape, view.dtype), np.empty(view.shape, view.dtype)
    repeats = 3 if size_bytes > 4 * MIB else 10
    slm_time, numpy_time = time_calls(
        partial(slm.copyto, actual, view), partial(np.copyto, expected, view), repeats=repeats
    )
    validate_result(name, np.array_equal(actual.view("u1"), expected.view("u1")))
    return slm_time, numpy_time


def format_row(name: str, slm_time: float, numpy_time: float) -> str:
    return f"{name:44}{slm_time * 1e3:9.3f} ms   NumPy{numpy_time * 1e3:9.3f} ms{numpy_time / slm_time:7.2f}x"


def run_views_suite() -> Iterator[str]:
    for mib in 4, 16, 64:
        speedups = []
        for name in VIEWS:
            slm_time, numpy_time = time_view(name, mib * MIB)
            speedups.append(numpy_time / slm_time)
            yield format_row(f"{mib} MiB, {name}", slm_time, numpy_time)
        yield f"{mib} MiB: geometric mean {geometric_mean(speedups):.2f}x, minimum {min(speedups):.2f}x"


def run_small_suite() -> Iterator[str]:
    for kib in 16, 32, 64, 128, 256, 512, 1024, 2048:
        speedups = [numpy_time / slm_time for slm_time, numpy_time in (time_view(name, kib << 10) for name in VIEWS)]
        wins = sum(speedup > 1 for speedup in speedups)
        yield f"{kib:5} KiB: geometric mean {geometric_mean(speedups):.2f}x, faster on {wins} of {len(speedups)} views"


def time_python_overhead(call: Call, native_name: str) -> tuple[float, float]:
    """Return the median microseconds of `call`: in total, and excluding the extension function `native_name`."""
    native = getattr(_native, native_name)
    total, inside = [], []

    def time_native_call(*arguments: object) -> object:
        start = time.perf_counter()
        result = native(*arguments)
        inside.append(time.perf_counter() - start)
        return result

    with mock.patch.object(_native, native_name, time_native_call):
        for _ in range(10000):
            start = time.perf_counter()
            call()
            total.append(time.perf_counter() - start)
    return median(total) * 1e6, median(map(operator.sub, total, inside)) * 1e6


def run_overhead_suite() -> Iterator[str]:
    src, dst = generate_array((16, 16), "u1").astype("f4"), np.zeros((16, 16), "f4")
    indices, scales = np.arange(16)[::-1].copy(), [2.0] * 16
    cases: list[tuple[str, str, Call, Array]] = [
        ("copyto", "try_native_copy", partial(slm.copyto, dst, src.T), src.T),
        ("copyto with scales", "plan_run", partial(slm.copyto, dst, src, scale=scales, bias=1), 2 * src + 1),
        ("gather", "indexed_run", partial(slm.gather, src, indices, out=dst), src[::-1]),
        ("scatter", "indexed_run", partial(slm.scatter, dst, indices, src, "max"), src[::-1]),
    ]
    for name, native_name, call, expected in cases:
        dst[...] = 0
        total, added = time_python_overhead(call, native_name)
        validate_result(name, np.array_equal(dst, expected))
        yield f"{name}: median {total:.1f} us, of which the package adds {added:.1f} us"


def run_first_call_suite() -> Iterator[str]:
    script = """
import time, numpy
start = time.perf_counter()
import slm
for name, shape, dtype in ("import and first call", (100, 100), "f4"), ("first large call", (5000, 5000), "f4"), \\
                          ("new size", (5100, 4900), "f4"), ("new kind of shape", (9000, 9000), "u1"):
    slm.copy(numpy.zeros(shape, dtype).T)
    print(f"{name} {(time.perf_counter() - start) * 1e3:.0f} ms", end="; ")
    start = time.perf_counter()
"""
    with tempfile.TemporaryDirectory() as cache:
        for state in "empty", "filled":
            environment = os.environ | {"POCL_CACHE_DIR": cache}
            times = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
            yield f"with PoCL's cache {state}: {times.rstrip('; ')}"


def run_frame_suite() -> Iterator[str]:
    planes = generate_array((2160, 3840, 3), "u1").transpose(2, 0, 1)
    scale, bias = 1 / np.array([58.4, 57.1, 57.4], "f4"), np.array([-2.12, -2.04, -1.8], "f4")
    actual, expected = np.empty(planes.shape, "f4"), np.empty(planes.shape, "f4")
    slm_time, numpy_time = time_calls(
        lambda: slm.copyto(actual, planes, scale=scale, bias=bias, channel_axis=0),
        lambda: np.add(np.multiply(planes, scale[:, None, None], expected), bias[:, None, None], expected),
    )
    validate_result("frame", np.array_equal(actual, expected))
    yield format_row("4K bytes to normalized CHW floats", slm_time, numpy_time)


def main() -> None:
    suites = {
        "views": run_views_suite,
        "small": run_small_suite,
        "overhead": run_overhead_suite,
        "first_call": run_first_call_suite,
        "frame": run_frame_suite,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=suites, default=list(suites), help="the suites to run")
    for name in parser.parse_args().only:
        print(f"{name}:")
        for line in suites[name]():
            print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
