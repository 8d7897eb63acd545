#!/usr/bin/env python3
"""Times PyTorch on a CUDA card for GpuComparison: a name and milliseconds on each line.

A kernel's time is that between two events on the device, and a transfer's is on the host's clock.
"""

import statistics
import time

import torch
from torch.nn import functional

ROWS, COLUMNS = 65_536, 4_096
PRODUCTS = [(4096,) * 3, (1024,) * 3, (128, 768, 3072), (16, 4096, 4096), (1, 4096, 4096)]


def on_device(call):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    call()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


def on_host(call):
    start = time.perf_counter()
    call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e3


def report(name, call, clock=on_device, runs=31):
    times = [clock(call) for _ in range(5 + runs)]
    print(name, statistics.median(times[5:]))


host = torch.rand(ROWS, COLUMNS)
matrix = host.cuda()
other = matrix.clone()
scale = matrix[0].clone()
print(f"# PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
report("sum of columns", lambda: matrix.sum(0))
report("sum of rows", lambda: matrix.sum(1))
report("argMax of rows", lambda: matrix.argmax(1))
report("dot", lambda: torch.dot(matrix.view(-1), other.view(-1)))
report("variance of rows", lambda: matrix.var(1, correction=0))
report("scan of rows", lambda: torch.cumsum(matrix, 1, out=other))
report("softmax", lambda: torch.softmax(matrix, 1))
report("layerNorm", lambda: functional.layer_norm(matrix, (COLUMNS,), scale, scale, 1e-5))
report("rmsNorm", lambda: functional.rms_norm(matrix, (COLUMNS,), scale, 1e-5))
torch.backends.cuda.matmul.allow_tf32 = False
for m, k, n in PRODUCTS:
    a, b = matrix.view(-1)[: m * k].view(m, k), matrix.view(-1)[: k * n].view(k, n)
    report(f"matMul {m} x {k} x {n}", lambda: a @ b)
report("upload", lambda: other.copy_(host), on_host, 7)
report("download", lambda: host.copy_(matrix), on_host, 7)
