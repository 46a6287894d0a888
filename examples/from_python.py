#!/usr/bin/env python3
"""Runs deinterleave.cl from PyOpenCL, using the include directory in argv[1], or else the output of `slm header`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl


def build_program(context: cl.Context, source: str) -> cl.Program:
    if len(sys.argv) > 1:
        return cl.Program(context, source).build(["-I", sys.argv[1]])
    header = subprocess.run(["slm", "header"], check=True, stdout=subprocess.PIPE, text=True).stdout
    return cl.Program(context, source.replace("#include <slm/device.h>", header)).build()


def main() -> int:
    groups = 100
    points = np.arange(groups * 48, dtype=np.float32)
    planes = np.empty_like(points)

    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = build_program(context, Path(__file__).with_name("deinterleave.cl").read_text())
    src = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=points)
    dst = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, planes.nbytes)
    program.deinterleave(queue, (groups * 3,), (3,), dst, src)
    cl.enqueue_copy(queue, planes, dst)

    is_correct = np.array_equal(planes, points.reshape(groups, 16, 3).transpose(0, 2, 1).ravel())
    print("from_python:", "right" if is_correct else "wrong")
    return 0 if is_correct else 1


if __name__ == "__main__":
    sys.exit(main())
