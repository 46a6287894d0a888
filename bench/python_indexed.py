#!/usr/bin/env python3
"""Times gathers and scatters on random shapes against NumPy and PyTorch, in turn, and validates the timed outputs."""

import argparse
import importlib
import math
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean, median
from typing import Any, TypeAlias

import numpy as np
import torch  # type: ignore[import-not-found]
from numpy.typing import NDArray

import slm

Array: TypeAlias = NDArray[Any]
Call: TypeAlias = Callable[[], object]
Shape: TypeAlias = tuple[int, ...]

MIB = 1 << 20
DTYPES = "f4", "f4", "f4", "f8", "i4", "f2", "u1"
SUM_DTYPES = "f4", "f4", "f8", "i8"


@dataclass
class Timer:
    call: Call
    call_count: int = 0
    best_seconds: float = math.inf

    def run_batch(self, repeats: int) -> None:
        """Times `repeats` calls, or fewer if they are slow."""
        time.sleep(0.01)  # the previous library's threads stop polling
        seconds: list[float] = []
        while len(seconds) < repeats and sum(seconds) < 0.05:
            start = time.perf_counter()
            self.call()
            seconds.append(time.perf_counter() - start)
        self.call_count += len(seconds)
        self.best_seconds = min(self.best_seconds, median(seconds))


def time_calls(calls: dict[str, Call], repeats: int = 5) -> dict[str, Timer]:
    """Finds each call's best median of three interleaved batches. A call that is far behind the others runs once."""
    timers = {name: Timer(call) for name, call in calls.items()}
    for batch in range(3):
        for name, timer in timers.items():
            peers = [other.best_seconds for other_name, other in timers.items() if other_name != "slm"]
            if batch == 0 or name == "slm" or timer.best_seconds < max(3 * min(peers), 0.05):
                timer.run_batch(repeats)
    return timers


def validate_result(name: str, actual: Array, expected: Array) -> None:
    if not np.array_equal(actual, expected):
        sys.exit(f"{name}: slm returned an incorrect result")


Result: TypeAlias = tuple[str, dict[str, Timer]]


class Suites:
    def __init__(self, options: argparse.Namespace, size_bytes: int) -> None:
        self.options, self.size_bytes = options, size_bytes
        self.random = np.random.default_rng([options.seed, size_bytes])

    def generate_size(self, low: float, high: float) -> int:
        return max(round(math.exp(self.random.uniform(math.log(low), math.log(high)))), 2)

    def generate_array(self, shape: Shape, dtype: str) -> Array:
        """Returns integers below 4, whose sums are exact in any order."""
        array: Array = (np.frombuffer(self.random.bytes(math.prod(shape)), "u1") & 3).astype(dtype)
        return array.reshape(shape)

    def generate_shapes(self, dtype: str, rank: int, axis: int) -> tuple[Shape, Shape]:
        """Returns the shapes of a table and of a list of size_bytes. The table has 0.5 to 2 rows for each index."""
        count, sizes = self.size_bytes // np.dtype(dtype).itemsize, []
        for remaining_rank in range(rank, 1, -1):
            mean = count ** (1 / remaining_rank)
            sizes.append(self.generate_size(max(mean / 16, 3), mean * 8))
            count //= sizes[-1]
        shape = tuple(map(int, self.random.permutation([*sizes, max(count, 2)])))
        return (*shape[:axis], self.generate_size(shape[axis] / 2, shape[axis] * 2), *shape[axis + 1 :]), shape

    def time_gather(self, rank: int, axis: int, *, is_along_axis: bool = False) -> Result:
        dtype = str(self.random.choice(DTYPES))
        table_shape, shape = self.generate_shapes(dtype, rank, axis)
        table = self.generate_array(table_shape, dtype)
        indices = self.random.integers(0, table_shape[axis], shape if is_along_axis else shape[axis])
        out = None if self.options.allocate else np.zeros(shape, dtype)
        peer_out = None if self.options.allocate else np.zeros(shape, dtype)
        torch_out = None if peer_out is None else torch.from_numpy(peer_out)
        gather = slm.gather_along_axis if is_along_axis else slm.gather
        results: dict[str, Array] = {}
        numpy_call: Call = partial(np.take_along_axis, table, indices, axis)
        if not is_along_axis:  # the default mode copies `out` through a temporary array
            numpy_call = partial(np.take, table, indices, axis, peer_out, "wrap")
        torch_function = torch.gather if is_along_axis else torch.index_select
        timers = time_calls(
            {
                "slm": lambda: results.update(slm=gather(table, indices, axis=axis, out=out)),
                "PyTorch": partial(
                    torch_function, torch.from_numpy(table), axis, torch.from_numpy(indices), out=torch_out
                ),
                "NumPy": lambda: results.update(numpy=numpy_call()),  # type: ignore[call-overload]
            }
        )
        name = f"{dtype} {table_shape} axis {axis}, {shape[axis]} indices"
        validate_result(name, results["slm"], results["numpy"])
        return name, timers

    def time_reduction(self, rank: int, *, is_along_axis: bool) -> Result:
        dtype, op = str(self.random.choice(SUM_DTYPES)), str(self.random.choice(["add", "add", "add", "max"]))
        axis = int(self.random.integers(rank))
        table_shape, shape = self.generate_shapes(dtype, rank, axis)
        row_count = self.generate_size(min(max(table_shape[axis] / 4096, 8), table_shape[axis]), table_shape[axis])
        table_shape = (*shape[:axis], row_count, *shape[axis + 1 :])
        values = self.generate_array(shape, dtype)
        indices = self.random.integers(0, row_count, shape if is_along_axis else shape[axis])
        actual, expected, peer = (np.zeros(table_shape, dtype) for _ in range(3))
        key: list[Any] = list(np.indices(table_shape, sparse=True)) if is_along_axis else [slice(None)] * rank
        key[axis] = indices
        tensor, arguments = torch.from_numpy(peer), (axis, torch.from_numpy(indices), torch.from_numpy(values))
        torch_add, torch_reduce = (
            (tensor.scatter_add_, tensor.scatter_reduce_)
            if is_along_axis
            else (tensor.index_add_, tensor.index_reduce_)
        )
        scatter = slm.scatter_along_axis if is_along_axis else slm.scatter
        timers = time_calls(
            {
                "slm": partial(scatter, actual, indices, values, axis=axis, op=op),  # type: ignore[arg-type]
                "PyTorch": partial(torch_add, *arguments) if op == "add" else partial(torch_reduce, *arguments, "amax"),
                "NumPy": partial((np.add if op == "add" else np.maximum).at, expected, tuple(key), values),
            }
        )
        name = f"{op} {dtype} {table_shape} axis {axis}, {shape[axis]} indices"
        counts = (timers["NumPy"].call_count, timers["slm"].call_count) if op == "add" else (1, 1)
        validate_result(name, actual.astype("f8") * counts[0], expected.astype("f8") * counts[1])
        return name, timers

    def run_middle(self, number: int) -> Result:
        return self.time_gather(3 + number % 2, 1 + number % 4 // 3)

    def run_last(self, number: int) -> Result:
        return self.time_gather(2 + number % 2, 1 + number % 2)

    def run_along(self, number: int) -> Result:
        rank = 2 + number % 2
        return self.time_gather(rank, (rank - 1 - number // 2) % rank, is_along_axis=True)

    def run_reduce(self, number: int) -> Result:
        return self.time_reduction(1 + number % 3, is_along_axis=False)

    def run_reduce_along(self, number: int) -> Result:
        return self.time_reduction(2 + number % 2, is_along_axis=True)

    def run_packed(self, number: int) -> Result:
        """Moves packed rows, against --baseline."""
        kind, width = ("gather", "scatter", "add")[number % 3], 1 if number % 2 else self.generate_size(2, 1024)
        count = self.size_bytes // 4 // width
        table = self.generate_array((self.generate_size(max(count / 4096, 8), count), width), "f4")
        indices = self.random.integers(0, len(table), count)
        values = table[indices]  # duplicates have equal values
        outputs, calls = {}, {}
        for name, package in ("slm", slm), ("baseline", importlib.import_module(self.options.baseline)):
            out = outputs[name] = np.zeros_like(values if kind == "gather" else table)
            calls[name] = (
                partial(package.gather, table, indices, out=out)
                if kind == "gather"
                else partial(package.scatter, out, indices, values, "add" if kind == "add" else None)
            )
            calls[name]()  # builds the kernel
        timers = time_calls(dict(calls))
        name = f"{kind} {table.shape}, {count} indices"
        weights: Array = np.bincount(indices, minlength=len(table))[:, None]
        weights = weights * (timers["slm"].call_count + 1) if kind == "add" else weights > 0
        validate_result(name, outputs["slm"], values if kind == "gather" else table * weights)
        return name, timers


def run_sparse_suite(seed: int) -> Iterator[Result]:
    """Moves 200 rows of strided views of a 1 GiB table."""
    random, memory = np.random.default_rng(seed), np.ones(256 * MIB, "f4")
    views = {
        "64 of 1024 columns": memory.reshape(-1, 1024)[:, 32:96],
        "one of 16 columns": memory.reshape(-1, 16)[:, 3],
        "every second of 256 columns": memory.reshape(-1, 256)[:, ::2],
        "every second row of 4096": memory.reshape(-1, 4096)[::-2],
        "column-major, 64 columns": memory.reshape(64, -1).T,
    }
    for name, table in views.items():
        indices = random.choice(len(table), 200, replace=False)
        values = random.integers(0, 4, table[indices].shape).astype("f4")
        scatter, assign = partial(slm.scatter, table, indices), partial(table.__setitem__, indices)
        yield f"fill {name}", time_calls({"NumPy": partial(assign, 5.0), "slm": partial(scatter, 7.0)}, 51)
        validate_result(name, table[indices], np.full_like(values, 7))
        yield f"scatter {name}", time_calls({"NumPy": partial(assign, -values), "slm": partial(scatter, values)}, 51)
        validate_result(name, table[indices], values)
        out = np.zeros_like(values)
        calls: dict[str, Call] = {"slm": partial(slm.gather, table, indices, out=out)}
        yield f"gather {name}", time_calls(calls | {"NumPy": partial(table.__getitem__, indices)}, 51)
        validate_result(name, out, values)


def print_results(title: str, results: Iterator[Result]) -> None:
    speedups = []
    for name, timers in results:
        speedups.append(min(t.best_seconds for n, t in timers.items() if n != "slm") / timers["slm"].best_seconds)
        times = "  ".join(f"{n} {1e3 * timer.best_seconds:8.3f}" for n, timer in timers.items())
        print(f"  {name:58} {times} ms {speedups[-1]:6.2f}x", flush=True)
    print(f"{title}: {geometric_mean(speedups):.2f}x the fastest peer (minimum {min(speedups):.2f})", flush=True)


def main() -> None:
    warnings.filterwarnings("ignore", "index_reduce.. is in beta")
    names = ["middle", "last", "along", "reduce", "reduce_along", "sparse"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*names, "packed"], default=names, help="the suites to run")
    parser.add_argument("--sizes", nargs="+", type=int, default=[8, 128], help="the MiB of the results or the values")
    parser.add_argument("--shapes", type=int, default=6, help="the number of shapes for each suite and size")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--allocate", action="store_true", help="gathers allocate their results")
    parser.add_argument("--baseline", default="slm", help="the name of another copy of the package, for `packed`")
    options = parser.parse_args()
    for name in options.only:
        if name == "sparse":
            print_results("200 rows of 1 GiB", run_sparse_suite(options.seed))
            continue
        for size in options.sizes:
            run_suite = getattr(Suites(options, size * MIB), f"run_{name}")
            print_results(f"{name}, {size} MiB", map(run_suite, range(options.shapes)))


if __name__ == "__main__":
    main()
