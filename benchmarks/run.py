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
from dataclasses import dataclass
from pathlib import Path

# The figures of one round by name, in bytes, seconds or bytes a second.
Figures = dict[str, float]

HERE = Path(__file__).parent

# Multiplying by these turns a figure into the unit that is printed.
UNIT_SCALE = {"GB/s": 1e-9, "s": 1, "ms": 1e3, "µs": 1e6}

# These are survey's names for its bandwidths, with the nvbandwidth test that measures the same.
NVBANDWIDTH_TESTS = {
    "copy engine, up": "host_to_device_memcpy_ce",
    "copy engine, down": "device_to_host_memcpy_ce",
    "copy engine, up during down": "host_to_device_bidirectional_memcpy_ce",
    "copy engine, down during up": "device_to_host_bidirectional_memcpy_ce",
    "driver's copy, on the device": "device_local_copy",
    "kernel, up": "host_to_device_memcpy_sm",
    "kernel, down": "device_to_host_memcpy_sm",
}
# survey measures latency too, so nvbandwidth runs this as well to make their wall times comparable.
NVBANDWIDTH_LATENCY_TEST = "host_device_latency_sm"


@dataclass(frozen=True)
class Row:
    """One line of the table, which sets a figure of ours against a peer's."""

    title: str
    ours: str  # The name of our figure.
    peer: str  # What the table calls the peer.
    theirs: str  # The name of its figure.
    unit: str


def nvbandwidth_row(name: str) -> Row:
    """Sets one of survey's bandwidths against nvbandwidth's."""
    return Row(
        title=name.capitalize(),
        ours=name,
        peer="nvbandwidth",
        theirs=f"nv {name}",
        unit="GB/s",
    )


def native_row(title: str, loop: str) -> Row:
    """Sets one of the loops of loops.lua against the same loop in C."""
    return Row(
        title=title,
        ours=f"native {loop}",
        peer="C",
        theirs=f"C {loop}",
        unit="ms",
    )


# "bare" figures are measured with --no-check, and "checked" ones with hazard tracking.
ROWS = [
    nvbandwidth_row("copy engine, up"),
    nvbandwidth_row("copy engine, down"),
    nvbandwidth_row("copy engine, up during down"),
    nvbandwidth_row("copy engine, down during up"),
    nvbandwidth_row("driver's copy, on the device"),
    nvbandwidth_row("kernel, up"),
    nvbandwidth_row("kernel, down"),
    Row(
        title="Kernel, on the device",
        ours="kernel, on the device",
        peer="the driver's copy",
        theirs="driver's copy, on the device",
        unit="GB/s",
    ),
    Row(
        title="Pinned upload, 256 MiB",
        ours="upload",
        peer="C",
        theirs="C upload",
        unit="GB/s",
    ),
    Row(
        title="`survey`, wall time",
        ours="wall",
        peer="nvbandwidth",
        theirs="nv wall",
        unit="s",
    ),
    Row(
        title="`kernels.gather`, 1,000 × 4 KiB",
        ours="gather",
        peer="a loop of copies",
        theirs="loop",
        unit="GB/s",
    ),
    native_row("2,048 uploads of 32 KiB, `native`", "uploads"),
    Row(
        title="The same, from Lua",
        ours="Lua uploads",
        peer="C",
        theirs="C uploads",
        unit="ms",
    ),
    native_row("2,048 downloads of 4 KiB, `native`", "downloads"),
    native_row("2,048 empty launches, `native`", "launches"),
    Row(
        title="Queue a copy, `--no-check`",
        ours="bare copy",
        peer="CuPy's `runtime.memcpyAsync`",
        theirs="CuPy copy",
        unit="µs",
    ),
    Row(
        title="The same",
        ours="bare copy",
        peer="CuPy's `ndarray.set`",
        theirs="CuPy set",
        unit="µs",
    ),
    Row(
        title="The same",
        ours="bare copy",
        peer="C",
        theirs="C copy",
        unit="µs",
    ),
    Row(
        title="Queue a copy, default",
        ours="checked copy",
        peer="CuPy's `runtime.memcpyAsync`",
        theirs="CuPy copy",
        unit="µs",
    ),
    Row(
        title="Queue a launch, `--no-check`",
        ours="bare launch",
        peer="CuPy",
        theirs="CuPy launch",
        unit="µs",
    ),
    Row(
        title="The same",
        ours="bare launch",
        peer="C",
        theirs="C launch",
        unit="µs",
    ),
    Row(
        title="The same, with a new table each call",
        ours="bare literal",
        peer="CuPy",
        theirs="CuPy launch",
        unit="µs",
    ),
    Row(
        title="Queue a launch, default",
        ours="checked launch",
        peer="CuPy",
        theirs="CuPy launch",
        unit="µs",
    ),
    Row(
        title="Start to first allocation",
        ours="start",
        peer="CuPy",
        theirs="CuPy start",
        unit="s",
    ),
]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def time_to_first_line(*command: str | Path) -> float:
    """Returns the seconds until a command prints its first line.

    This leaves out the time that the command takes to exit.
    """
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        process.stdout.readline()
        return time.perf_counter() - start


def with_prefix(prefix: str, figures: Figures) -> Figures:
    return {f"{prefix} {name}": value for name, value in figures.items()}


def gpulab_facts(gpulab: str, *args: str | Path) -> Figures:
    """Runs gpulab on the card, and returns its facts."""
    result = json.loads(output_of(gpulab, "--device", "cuda", "--format", "json", *args))
    figures: Figures = {}
    for name, fact in result["facts"].items():
        # survey names a fact for its table, row and column. Only the row is wanted.
        row_name = name.removeprefix("Bandwidth: ").removesuffix(", rate")
        figures[row_name] = fact["value"]
    return figures


def measure_survey(gpulab: str) -> Figures:
    start = time.perf_counter()
    figures = gpulab_facts(gpulab, "survey")
    figures["wall"] = time.perf_counter() - start
    return figures


def nvbandwidth_rates(nvbandwidth: str, tests: dict[str, str], *more_args: str) -> Figures:
    """Runs nvbandwidth's tests, and returns their rates under our names for them."""
    text = output_of(nvbandwidth, "-t", *tests.values(), *more_args)
    # It ends each test with a line of "SUM", the test's name and its GB/s.
    sums = dict(re.findall(r"^SUM (\w+) ([\d.]+)", text, re.MULTILINE))
    return {name: float(sums[test]) * 1e9 for name, test in tests.items()}


def measure_nvbandwidth(nvbandwidth: str) -> Figures:
    start = time.perf_counter()
    figures = nvbandwidth_rates(nvbandwidth, NVBANDWIDTH_TESTS, NVBANDWIDTH_LATENCY_TEST)
    figures["wall"] = time.perf_counter() - start
    return with_prefix("nv", figures)


def measure_start(gpulab: str) -> Figures:
    """Measures the time to gpulab's first allocation."""
    return {"start": time_to_first_line(gpulab, "--device", "cuda", "-e", "alloc.device(1) print()")}


def measure_cupy_start() -> Figures:
    seconds = time_to_first_line(sys.executable, "-uc", "import cupy; cupy.empty(1); print()")
    return {"CuPy start": seconds}


def measure_round(gpulab: str, nvbandwidth: str | None, c_baseline: Path | None) -> Figures:
    """Measures everything once. A peer runs next to what it is set against, since hosts drift."""
    has_cupy = importlib.util.find_spec("cupy") is not None

    figures = measure_survey(gpulab)
    if nvbandwidth:
        figures |= measure_nvbandwidth(nvbandwidth)

    figures |= gpulab_facts(gpulab, HERE / "paths.lua")
    if c_baseline:
        figures |= with_prefix("C", json.loads(output_of(c_baseline)))
    figures |= gpulab_facts(gpulab, HERE / "loops.lua")

    figures |= with_prefix("bare", gpulab_facts(gpulab, "--no-check", HERE / "calls.lua"))
    figures |= with_prefix("checked", gpulab_facts(gpulab, HERE / "calls.lua"))
    if has_cupy:
        figures |= with_prefix("CuPy", json.loads(output_of(sys.executable, HERE / "baseline.py")))

    figures |= measure_start(gpulab)
    if has_cupy:
        figures |= measure_cupy_start()
    return figures


def build_c_baseline(folder: Path) -> Path | None:
    """Compiles baseline.cu into the folder, or returns None if there is no nvcc."""
    if not shutil.which("nvcc"):
        return None
    program = folder / "baseline"
    output_of("nvcc", "-O2", "-o", program, HERE / "baseline.cu", "-lcuda")
    return program


def print_row(row: Row, rounds: list[Figures]) -> None:
    scale = UNIT_SCALE[row.unit]
    ours = [figures[row.ours] * scale for figures in rounds]
    theirs = [figures[row.theirs] * scale for figures in rounds]
    ratios = [our_figure / their_figure for our_figure, their_figure in zip(ours, theirs)]
    ratio = statistics.median(ratios)
    cells = [
        row.title,
        f"{statistics.median(ours):.4g} {row.unit}",
        row.peer,
        f"{statistics.median(theirs):.4g} ({min(theirs):.4g}–{max(theirs):.4g})",
        f"{ratio:.3f}",
    ]
    print(f"| {' | '.join(cells)} |")


def print_table(rows: list[Row], rounds: list[Figures]) -> None:
    """Prints the rows whose peer was measured."""
    print("| | gpulab | Peer | Its figure (range) | Ratio |")
    print("|---|--:|---|--:|--:|")
    for row in rows:
        if row.theirs in rounds[0]:
            print_row(row, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nvbandwidth", nargs="?", help="the path of its binary")
    parser.add_argument("--gpulab", default="gpulab")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    print(output_of(args.gpulab, "--device", "cuda", "-e", "alloc.device(1) print(device)"))
    with tempfile.TemporaryDirectory() as folder:
        c_baseline = build_c_baseline(Path(folder))
        rounds = [
            measure_round(args.gpulab, args.nvbandwidth, c_baseline) for _ in range(args.rounds)
        ]

    print_table(ROWS, rounds)


if __name__ == "__main__":
    main()
