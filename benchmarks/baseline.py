"""The cost of queuing from CuPy, measured as calls.lua does. Prints JSON."""

import json
import time

import cupy
import cupyx

BATCH, BATCHES = 500, 401

stream = cupy.cuda.Stream()
host, device = cupyx.empty_pinned(4096, "u1"), cupy.empty(4096, "u1")
nothing = cupy.RawKernel('extern "C" __global__ void nothing(char *p) {}', "nothing")


def copies() -> None:
    # The runtime's own call, which is the quickest that CuPy offers.
    copy, dst, src, handle = cupy.cuda.runtime.memcpyAsync, device.data.ptr, host.ctypes.data, stream.ptr
    kind = cupy.cuda.runtime.memcpyHostToDevice
    for _ in range(BATCH):
        copy(dst, src, 4096, kind, handle)


def sets() -> None:
    # What a user would write, which checks the sizes as gpulab does.
    for _ in range(BATCH):
        device.set(host, stream)


def launches() -> None:
    for _ in range(BATCH):
        nothing((1,), (1,), (device,))


figures: dict[str, float] = {}
with stream:
    for name, batch in (("copy", copies), ("set", sets), ("launch", launches)):
        times = []
        for _ in range(BATCHES):
            start = time.perf_counter()
            batch()
            times.append((time.perf_counter() - start) / BATCH)
            stream.synchronize()
        figures[name] = sorted(times)[BATCHES // 10]
print(json.dumps(figures))
