#!/usr/bin/env python3
"""Prints staging, files and scattered blocks beside their peers, as more rows of run.py's table.

gpulab's own cases take turns within serving.lua, and safetensors runs straight after them in each
round. Without PyTorch and safetensors, its rows are left out.
"""

import argparse
import importlib.util
import statistics
import tempfile
import time
from pathlib import Path

from run import HERE, Figures, Row, gpulab_facts, print_table

FILE_BYTES = 2 << 30
TENSORS = 32
LOADS = 3


def rate_row(title: str, group: str, ours: str, peer: str, theirs: str) -> Row:
    return Row(title=title, ours=f"{group}, {ours}", peer=peer, theirs=f"{group}, {theirs}", unit="GB/s")


def staging_rows(mover: str) -> list[Row]:
    rows = []
    for way in ("up", "down"):
        title = f"`memcpyStaged` by the {mover}"
        rows.append(rate_row(f"{title}, 256 MiB {way}", f"large {way}", mover, "pinned", "pinned"))
        rows.append(rate_row(f"{title}, 8 MiB {way}", f"small {way}", mover, "pageable `memcpy`", "pageable"))
        paused = f"small {way} after a pause"
        rows.append(rate_row("The same, after a pause", paused, mover, "pageable `memcpy`", "pageable"))
    rows.append(rate_row(f"`readFile` by the {mover}, 2 GiB cached", "file", mover, "pinned", "pinned"))
    rows.append(rate_row("The same", "file", mover, "safetensors' `load_file`", "safetensors"))
    return rows


def block_rows(title: str, group: str) -> list[Row]:
    return [
        rate_row(f"`memcpyBlocks`, {title}, `native`", group, "kernel", "one copy", "one copy"),
        rate_row("The same", group, "kernel", "`memcpyBatchAsync`", "batch"),
        rate_row("The same, from Lua", group, "from Lua", "one copy", "one copy"),
    ]


def tail_rows(group: str) -> list[Row]:
    def tail_row(title: str, load: str) -> Row:
        return Row(title=title, ours=f"{group}, tail with {load}", peer="alone", theirs=f"{group}, tail alone", unit="µs")

    return [
        tail_row("Another kernel's 99th percentile meanwhile", "kernel"),
        rate_row("Those blocks with a small `grid`", group, "limited", "one copy", "one copy"),
        tail_row("That percentile then", "limited"),
    ]


ROWS = [
    *staging_rows("engine"),
    *staging_rows("kernel"),
    *block_rows("2,048 × 16 KiB up", "blocks up"),
    *tail_rows("blocks up"),
    *block_rows("2,048 × 16 KiB down", "blocks down"),
    *tail_rows("blocks down"),
    *block_rows("1,000 × 4 KiB up", "small blocks up"),
]


def write_safetensors(path: Path) -> None:
    import torch
    from safetensors.torch import save_file

    shape = (FILE_BYTES // TENSORS,)
    save_file({f"layer{i}": torch.randint(256, shape, dtype=torch.uint8) for i in range(TENSORS)}, path)


def safetensors_rate(path: Path) -> float:
    """The first load is not timed, so that PyTorch's allocator has the memory, as gpulab's buffer does."""
    import torch
    from safetensors.torch import load_file

    times = []
    for _ in range(1 + LOADS):
        start = time.perf_counter()
        tensors = load_file(path, device="cuda")
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
        del tensors
    return path.stat().st_size / statistics.median(times[1:])


def measure_round(gpulab: str, params: list[str], weights: Path | None) -> Figures:
    if weights is None:
        return gpulab_facts(gpulab, HERE / "serving.lua", *params)
    figures = gpulab_facts(gpulab, HERE / "serving.lua", f"file={weights}", *params)
    return figures | {"file, safetensors": safetensors_rate(weights)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("params", nargs="*", help="key=value for serving.lua, such as upGrid=4")
    parser.add_argument("--gpulab", default="gpulab")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        weights = None
        if importlib.util.find_spec("torch") and importlib.util.find_spec("safetensors"):
            weights = Path(folder) / "weights.safetensors"
            write_safetensors(weights)
        rounds = [measure_round(args.gpulab, args.params, weights) for _ in range(args.rounds)]

    print_table(ROWS, rounds)


if __name__ == "__main__":
    main()
