#!/usr/bin/env python3
"""Prints gpulab beside C, CuPy and nvbandwidth, as a Markdown table.

Each round runs ours and then the peer's, and a ratio is the median of the rounds' ratios.
A peer that is missing leaves its rows out.
"""

import argparse
import importlib.util
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
Figures = dict[str, float]

NVBANDWIDTH = {
    "copy engine, up": "host_to_device_memcpy_ce",
    "copy engine, down": "device_to_host_memcpy_ce",
    "copy engine, up during down": "host_to_device_bidirectional_memcpy_ce",
    "copy engine, down during up": "device_to_host_bidirectional_memcpy_ce",
    "driver's copy, on the device": "device_local_copy",
    "kernel, up": "host_to_device_memcpy_sm",
    "kernel, down": "device_to_host_memcpy_sm",
}

# What, our figure, the peer, its figure, the unit, and the bounds of the target ratio.
ROWS: list[tuple[str, str, str, str, str, float, float]] = [
    *[(n.capitalize(), n, "nvbandwidth", f"nv {n}", "GB/s", 0.99, 1.01) for n in list(NVBANDWIDTH)[:5]],
    *[(n.capitalize(), n, "nvbandwidth", f"nv {n}", "GB/s", 1.0, 0) for n in list(NVBANDWIDTH)[5:]],
    ("Kernel, on the device", "kernel, on the device", "the driver's copy", "driver's copy, on the device", "GB/s", 0.97, 0),
    ("Pinned upload, 256 MiB", "upload", "C", "C upload", "GB/s", 0.98, 1.02),
    ("`survey`, wall time", "wall", "nvbandwidth", "nv wall", "s", 0, 0.25),
    ("`memcpyStaged`, 256 MiB up", "staged", "pageable `memcpy`", "pageable", "GB/s", 5, 0),
    ("The same (stretch)", "staged", "pinned", "upload", "GB/s", 0.9, 0),
    ("`kernels.gather`, 1,000 × 4 KiB", "gather", "a loop of copies", "loop", "GB/s", 15, 0),
    ("Queue a copy, `--no-check`", "bare copy", "CuPy's `runtime.memcpyAsync`", "CuPy copy", "µs", 0, 1),
    ("The same", "bare copy", "CuPy's `ndarray.set`", "CuPy set", "µs", 0, 0),
    ("The same (stretch)", "bare copy", "C", "C copy", "µs", 0, 1.15),
    ("Queue a copy, default", "checked copy", "CuPy's `runtime.memcpyAsync`", "CuPy copy", "µs", 0, 0),
    ("Queue a launch, `--no-check`", "bare launch", "CuPy", "CuPy launch", "µs", 0, 1),
    ("The same (stretch)", "bare launch", "C", "C launch", "µs", 0, 1.15),
    ("The same, with a new table each call", "bare literal", "CuPy", "CuPy launch", "µs", 0, 1),
    ("Queue a launch, default", "checked launch", "CuPy", "CuPy launch", "µs", 0, 0),
    ("Start to first allocation", "start", "CuPy", "CuPy start", "s", 0, 1 / 3),
    ("Go's heap by then", "heap", "the limit", "heap limit", "MiB", 0, 1),
]
SCALE = {"GB/s": 1e-9, "s": 1, "µs": 1e6, "MiB": 2**-20}


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def until_first_line(*command: str | Path) -> tuple[float, str]:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        line = process.stdout.readline()
        return time.perf_counter() - start, line


def named(prefix: str, figures: Figures) -> Figures:
    return {f"{prefix} {name}": value for name, value in figures.items()}


def one_round(gpulab: str, nvbandwidth: str | None, c_baseline: Path | None) -> Figures:
    def facts(*args: str | Path) -> Figures:
        result = json.loads(output(gpulab, "--device", "cuda", "--format", "json", *args))
        return {re.sub(r"^Bandwidth: |, rate$", "", name): fact["value"] for name, fact in result["facts"].items()}

    start = time.perf_counter()
    f = facts("survey")
    f["wall"] = time.perf_counter() - start
    if nvbandwidth:
        start = time.perf_counter()
        text = output(nvbandwidth, "-t", *NVBANDWIDTH.values(), "host_device_latency_sm")
        f["nv wall"] = time.perf_counter() - start
        sums = dict(re.findall(r"^SUM (\w+) ([\d.]+)", text, re.M))
        f |= named("nv", {name: float(sums[test]) * 1e9 for name, test in NVBANDWIDTH.items()})
    f |= facts(HERE / "paths.lua")
    if c_baseline:
        f |= named("C", json.loads(output(c_baseline)))
    f |= named("bare", facts("--no-check", HERE / "calls.lua")) | named("checked", facts(HERE / "calls.lua"))
    has_cupy = importlib.util.find_spec("cupy")
    if has_cupy:
        f |= named("CuPy", json.loads(output(sys.executable, HERE / "baseline.py")))
    f["start"], kib = until_first_line(gpulab, "--device", "cuda", "-e", 'alloc.device(1) print(collectgarbage("count"))')
    if has_cupy:
        f["CuPy start"], _ = until_first_line(sys.executable, "-uc", "import cupy; cupy.empty(1); print()")
    return f | {"heap": float(kib) * 1024, "heap limit": 60 * 2**20}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nvbandwidth", nargs="?", help="the path of its binary")
    parser.add_argument("--gpulab", default="gpulab")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    print(output(args.gpulab, "--device", "cuda", "-e", "alloc.device(1) print(device)"))
    with tempfile.TemporaryDirectory() as folder:
        c_baseline = Path(folder, "baseline") if shutil.which("nvcc") else None
        if c_baseline:
            output("nvcc", "-O2", "-o", c_baseline, HERE / "baseline.cu", "-lcuda")
        rounds = [one_round(args.gpulab, args.nvbandwidth, c_baseline) for _ in range(args.rounds)]

    print("| | gpulab | Peer | Its figure (range) | Ratio | Target | Met |\n|---|--:|---|--:|--:|---|---|")
    for what, ours, peer, theirs, unit, low, high in ROWS:
        if theirs not in rounds[0]:
            continue
        a, b = ([r[key] * SCALE[unit] for r in rounds] for key in (ours, theirs))
        ratio = round(statistics.median(x / y for x, y in zip(a, b)), 3)
        target = " and ".join(([f"≥ {low:.3g}"] if low else []) + ([f"≤ {high:.3g}"] if high else []))
        met = "" if not target else "yes" if low <= ratio <= (high or ratio) else "**no**"
        if met == "**no**" and low and high and min(b) <= statistics.median(a) <= max(b):
            met = "in its range"
        print(
            f"| {what} | {statistics.median(a):.4g} {unit} | {peer} | {statistics.median(b):.4g} ({min(b):.4g}–{max(b):.4g}) "
            f"| {ratio:.3f} | {target} | {met} |"
        )


if __name__ == "__main__":
    main()
