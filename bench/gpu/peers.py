#!/usr/bin/env python3
"""Times other libraries on the rows that run.sh saved in a directory, and prints slm's speed relative to the fastest.

On a GPU the peers are eager PyTorch, torch.compile, CuPy, cuBLAS and CUB, if installed. On a CPU the peer is NumPy.
"""

import importlib
import importlib.util
import json
import math
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

ROUNDS = 5
SAMPLES = 4096
RANDOM = np.random.default_rng(1)

Json: TypeAlias = dict[str, Any]
Bytes: TypeAlias = NDArray[np.uint8]
Indices: TypeAlias = NDArray[np.int64]
# Executes a move once, and returns the packed result as a byte array on the device.
Call: TypeAlias = Callable[[], Any]


@dataclass
class View:
    """A strided source in units of up to 8 bytes. An element of several units gets an additional innermost axis."""

    unit_bytes: int
    shape: list[int]
    strides: list[int]

    @staticmethod
    def from_json(saved: Json) -> "View":
        unit_bytes = math.gcd(saved["elem_bytes"], 8)
        view = View(unit_bytes, list(saved["shape"]), [stride // unit_bytes for stride in saved["strides_bytes"]])
        if saved["elem_bytes"] > unit_bytes:
            view.shape.append(saved["elem_bytes"] // unit_bytes)
            view.strides.append(1)
        return view

    def get_span_bytes(self) -> int:
        return self.unit_bytes * (1 + sum((n - 1) * abs(s) for n, s in zip(self.shape, self.strides, strict=True)))

    def get_flipped_axes(self) -> tuple[int, ...]:
        return tuple(axis for axis, stride in enumerate(self.strides) if stride < 0)

    def map_to_source(self, offsets: Indices) -> Indices:
        """Map byte offsets in the result to byte offsets in the source."""
        units = np.zeros_like(offsets)
        for index, size, stride in zip(
            np.unravel_index(offsets // self.unit_bytes, self.shape), self.shape, self.strides, strict=True
        ):
            units += (index if stride >= 0 else size - 1 - index) * abs(stride)
        return units * self.unit_bytes + offsets % self.unit_bytes


class NumPy:
    """The base class of peers. `prepare_permute` and `prepare_gather` return None for an unsupported move."""

    name = "NumPy"

    def __init__(self, source: Bytes, module: str = "numpy") -> None:
        self.library = importlib.import_module(module)
        self.source = self.upload_array(source)

    def upload_array(self, array: NDArray[Any]) -> Any:
        return self.library.asarray(array)

    def read_samples(self, result: Any, offsets: Indices) -> list[int]:
        return list(result[self.upload_array(offsets)].tolist())

    def time_call(self, call: Call) -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    def get_source_view(self, unit_bytes: int) -> Any:
        return self.source.view(f"i{unit_bytes}")

    def prepare_permute(self, view: View) -> Call | None:
        strides = [abs(stride) * view.unit_bytes for stride in view.strides]
        source = self.library.lib.stride_tricks.as_strided(self.get_source_view(view.unit_bytes), view.shape, strides)
        source = self.library.flip(source, view.get_flipped_axes())
        result = self.library.empty(view.shape, source.dtype)
        flat = result.reshape(-1).view("u1")
        return lambda: (self.library.copyto(result, source), flat)[1]

    def prepare_gather(self, rows: View, indices: Indices) -> Call | None:
        table = self.get_source_view(rows.unit_bytes)[: math.prod(rows.shape)].reshape(rows.shape)
        chosen = self.upload_array(indices.astype(np.int32))
        return lambda: table.take(chosen, axis=0).reshape(-1).view("u1")


class CuPy(NumPy):
    name = "CuPy"

    def __init__(self, source: Bytes, module: str = "cupy") -> None:
        super().__init__(source, module)

    def create_event(self) -> Any:
        return self.library.cuda.Event()

    def get_elapsed_milliseconds(self, start: Any, end: Any) -> float:
        return float(self.library.cuda.get_elapsed_time(start, end))

    def time_call(self, call: Call) -> float:
        # The first call occupies the GPU, which hides the Python overhead of the timed call.
        start, end = self.create_event(), self.create_event()
        call()
        start.record()
        call()
        end.record()
        end.synchronize()
        return self.get_elapsed_milliseconds(start, end) / 1000


class CuBlas(CuPy):
    name = "cuBLAS"

    def prepare_permute(self, view: View) -> Call | None:
        if view.unit_bytes < 4 or view.strides != [1, view.shape[0]]:
            return None
        geam = importlib.import_module("cupy.cublas").geam
        source = self.source.view(f"f{view.unit_bytes}")[: math.prod(view.shape)].reshape(view.shape[::-1])
        result = self.library.zeros(view.shape, source.dtype)
        flat = result.reshape(-1).view("u1")
        return lambda: (geam("T", "N", 1, source, 0, result, out=result), flat)[1]

    def prepare_gather(self, rows: View, indices: Indices) -> Call | None:
        return None


class PyTorch(CuPy):
    name = "PyTorch"

    def __init__(self, source: Bytes) -> None:
        super().__init__(source, "torch")

    def upload_array(self, array: NDArray[Any]) -> Any:
        return self.library.from_numpy(array).cuda()

    def create_event(self) -> Any:
        return self.library.cuda.Event(enable_timing=True)

    def get_elapsed_milliseconds(self, start: Any, end: Any) -> float:
        return float(start.elapsed_time(end))

    def get_source_view(self, unit_bytes: int) -> Any:
        return self.source.view(getattr(self.library, f"int{8 * unit_bytes}"))

    def make_copy_function(self, view: View) -> Callable[[Any], Any]:
        """Return a function that copies a tensor to contiguous memory, reversing the flipped axes of `view`."""
        axes, memory_format = view.get_flipped_axes(), self.library.contiguous_format
        # PyTorch has no negative strides, and flip() returns a copy.
        if axes:
            return lambda tensor: tensor.flip(axes).contiguous()
        return lambda tensor: tensor.clone(memory_format=memory_format)

    def prepare_permute(self, view: View) -> Call | None:
        source = self.get_source_view(view.unit_bytes).as_strided(view.shape, [abs(stride) for stride in view.strides])
        copy = self.make_copy_function(view)
        return lambda: copy(source).view(-1).view(self.library.uint8)

    def prepare_gather(self, rows: View, indices: Indices) -> Call | None:
        table = self.get_source_view(rows.unit_bytes)[: math.prod(rows.shape)].view(rows.shape)
        chosen = self.upload_array(indices.astype(np.int32))
        return lambda: table.index_select(0, chosen).view(-1).view(self.library.uint8)


class TorchCompile(PyTorch):
    """PyTorch's permutations, compiled for each exact shape. Compilation happens in the untimed first call."""

    name = "torch.compile"

    def make_copy_function(self, view: View) -> Callable[[Any], Any]:
        # All rows share one code object, so without a reset their compilations would exceed Dynamo's limit.
        self.library.compiler.reset()
        compiled: Callable[[Any], Any] = self.library.compile(
            super().make_copy_function(view), fullgraph=True, dynamic=False
        )
        return compiled

    def prepare_gather(self, rows: View, indices: Indices) -> Call | None:
        return None


@dataclass
class Move:
    """One row of an slm benchmark, as a workload for a peer."""

    source_bytes: int
    result_bytes: int
    prepare: Callable[[NumPy], Call | None]
    map_to_source: Callable[[Indices], Indices]


def make_move(row: Json) -> Move:
    if "view" in row:
        view = View.from_json(row["view"])
        result_bytes = math.prod(view.shape) * view.unit_bytes
        return Move(view.get_span_bytes(), result_bytes, lambda peer: peer.prepare_permute(view), view.map_to_source)
    size, count, table_count = (row["gather"][key] for key in ("elem_bytes", "count", "table_count"))
    rows = View.from_json({"elem_bytes": size, "shape": [table_count], "strides_bytes": [size]})
    indices = RANDOM.integers(0, table_count, count)
    return Move(
        table_count * size,
        count * size,
        lambda peer: peer.prepare_gather(rows, indices),
        lambda offsets: indices[offsets // size] * size + offsets % size,
    )


def measure_speed(peer: NumPy, move: Move, source: Bytes) -> float | None:
    """Return GB/s read and written, or None if `peer` does not support `move`. Validates SAMPLES result bytes."""
    call = move.prepare(peer)
    if call is None:
        return None
    call()
    seconds = median(peer.time_call(call) for _ in range(ROUNDS))
    offsets = RANDOM.integers(0, move.result_bytes, SAMPLES)
    if peer.read_samples(call(), offsets) != source[move.map_to_source(offsets)].tolist():
        sys.exit(f"{peer.name} returned an incorrect result")
    return 2e-9 * move.result_bytes / seconds


def print_table(title: str, peers: list[str], rows: Iterable[tuple[str, float, list[float | None]]]) -> None:
    """Print `rows` incrementally, so earlier rows survive a timeout. A row is (name, slm speed, peer speeds)."""
    width = max(9, *(len(name) + 1 for name in peers))
    print(f"\n{title}\n{'':44}{'slm':>9}" + "".join(f"{name:>{width}}" for name in peers) + f"{'slm/best':>10}")
    ratios = []
    for name, slm_speed, peer_speeds in rows:
        ratios.append(slm_speed / max(speed or 0 for speed in peer_speeds))
        speeds = "".join(f"{speed:{width}.1f}" if speed else " " * width for speed in peer_speeds)
        print(f"{name:44}{slm_speed:9.1f}{speeds}{ratios[-1]:10.2f}")
    slower = sum(ratio < 1 for ratio in ratios)
    print(f"geometric mean {geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}; slower on {slower} of {len(ratios)}")


def find_installed_peers(on_cpu: bool) -> list[type[NumPy]]:
    if on_cpu:
        return [NumPy]
    peers: list[type[NumPy]] = []
    for module, kinds in (("torch", [PyTorch]), ("cupy", [CuPy, CuBlas])):
        if importlib.util.find_spec(module) and importlib.import_module(module).cuda.is_available():
            peers += kinds
        else:
            print(f"Skipped {module}, which is not installed or detects no GPU.")
    if PyTorch in peers and importlib.util.find_spec("triton"):
        peers.insert(1, TorchCompile)
    else:
        print("Skipped torch.compile, which needs PyTorch with Triton and a GPU.")
    return peers


def compare_moves(runs: list[Json], on_cpu: bool) -> None:
    kinds = find_installed_peers(on_cpu)
    tables = [
        (table["title"], [(row, make_move(row)) for row in table["rows"] if "view" in row or "gather" in row])
        for run in runs
        for table in run["suites"]
    ]
    tables = [(title, rows) for title, rows in tables if rows]
    if not kinds or not tables:
        return
    max_bytes = max(move.source_bytes for _, rows in tables for _, move in rows)
    # cuBLAS multiplies by 1, which preserves the bits of normal floating-point numbers only.
    words = RANDOM.integers(0, 1 << 32, max_bytes // 8 * 2 + 2, np.uint32)
    source = ((words & 0x9FFFFFFF) | 0x20000000).astype(np.uint32).view(np.uint8)
    peers = [kind(source) for kind in kinds]
    for title, rows in tables:
        measured_rows = (
            (row["name"], row["plan_gbps"], [measure_speed(peer, move, source) for peer in peers]) for row, move in rows
        )
        print_table(title, [peer.name for peer in peers], measured_rows)


def compare_blocks(run: Json) -> None:
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory, "cub_blocks")
        subprocess.run(
            ["nvcc", "-O2", "-arch=native", "-o", program, Path(__file__).with_name("cub_blocks.cu")], check=True
        )
        lines = subprocess.run([program, str(run["bytes"] // 8)], check=True, stdout=subprocess.PIPE, text=True).stdout
    speeds = {name: float(speed) for name, speed in (line.split("\t") for line in lines.splitlines())}
    rows: list[tuple[str, float, list[float | None]]] = [
        (row["name"], row["header_gbps"], [speeds[row["name"]]])
        for row in run["suites"][0]["rows"]
        if row["name"] in speeds
    ]
    if rows:
        print_table("GB/s read and written: block operations", ["CUB"], rows)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} DIRECTORY\n{__doc__}")
    paths = {name: Path(sys.argv[1], f"{name}.json") for name in ("permute", "indexed", "methods", "operations")}
    runs = {name: json.loads(path.read_text()) for name, path in paths.items() if path.exists()}
    if not runs:
        sys.exit(f"{sys.argv[1]} has none of {', '.join(path.name for path in paths.values())}")
    devices = json.loads(Path(sys.argv[1], "devices.json").read_text())["devices"]
    device = next(device for device in devices if device["default"])
    compare_moves(list(runs.values()), device["type"] == "CPU")
    if "operations" in runs and "NVIDIA" in device["platform"] and shutil.which("nvcc"):
        compare_blocks(runs["operations"])
    else:
        print("\nSkipped CUB, which needs an NVIDIA GPU, nvcc and operations.json.")


if __name__ == "__main__":
    main()
