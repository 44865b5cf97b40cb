#!/usr/bin/env python3
"""Measures the figures of docs/performance.md, and prints them as Markdown tables.

instructions  an instruction of each kind, at every width
programs      every sample in programs/
columns       sums over a thousand values, as one array and folded
scaling       two threads against one, and a loop against ten times its length
peer [SVG]    Lutra beside TFHE-rs, which cargo builds (about ten minutes, once); SVG takes a chart
"""

import argparse
import itertools
import json
import math
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
LUTRA = os.environ.get("LUTRA", str(ROOT / "build/release/bin/lutra"))

# Table 14 of Wang et al., "Refined TFHE Leveled Homomorphic Evaluation and Its Application": its estimates
# for bytes with every operand secret, in ms on one core of an i9-11900K.
PUBLISHED = {**dict.fromkeys("and add min lt csel shl mul mulm div".split(), 227.05), "lut": 112.74}

KINDS = "and add min lt csel shl popcnt mul mulm div lut".split()

COLUMN = """.equ N = 1000
.input u32 v[N]
.state u{width} total
.reg u32 i, x
.reg u{width} term, sum
ld sum, total
1: ld x, v[i]
{term}
add sum, sum, term
add i, i, 1
blt i, N, 1b
st total, sum
"""
COLUMNS = {
    "the sum of 32-bit values": COLUMN.format(width=32, term="mov term, x"),
    "the 64-bit sum of the squares of their low 20 bits": COLUMN.format(
        width=64, term="and x, x, 0xfffff\nmulw term, x, x"
    ),
}

LOOP = """.equ N = 1
.input u8 v[N]
.output u8 out, all[N]
.func u8 f(u8 x) = (x * x * x * 37 % 257 + x) & 255
ld r2, v[0]
1: ld r1, v[w0]
{}
add w0, w0, 1
blt w0, N, 1b
st out, r2
"""
LOOPS = {
    "independent products": "mul r1, r1, r1\nlut r1, f, r1\nmul r1, r1, r1\nst all[w0], r1",
    "a chain of byte tables": "lut r2, f, r2",
    "a running hash": "add r2, r2, r1\nlut r2, f, r2",
}


def output(*words: object) -> str:
    return subprocess.check_output([str(word) for word in words], text=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in itertools.chain((header, ["---"] + ["---:"] * (len(header) - 1)), rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def sample_values(path: Path) -> list[str]:
    """Those of the first case in a sample's comments."""
    lines = re.findall(r"(?:^(?:;|//) in: .*\n)+", path.read_text(), re.MULTILINE)[0]
    return [word for line in lines.splitlines() for word in line.split()[2:]]


class Runs:
    """Times programs through the command, as a client and a server would use it, and checks each result."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.folder = folder
        self.threads = threads
        output(LUTRA, "keygen", "-o", folder)

    def once(self, program: Sequence[object], values: Sequence[str], options: Sequence[object]) -> Any:
        inputs, result, stats = (self.folder / name for name in ("in.ct", "out.ct", "stats.json"))
        secret = ("--key", self.folder / "secret.key")
        output(LUTRA, "encrypt", *program, *secret, *values, "-o", inputs)
        listing = output(LUTRA, "asm", *program, "--listing")
        declared = re.findall(r"^\.public\s+\S+ (\w+)", listing, re.MULTILINE)
        public = [value for value in values if value.split("=")[0] in declared]
        line = [LUTRA, "run", *program, "--key", self.folder / "server.key", inputs, *public, *options]
        process = subprocess.Popen([str(word) for word in (*line, "--stats", stats, "-o", result)])
        _, process.returncode, usage = os.wait4(process.pid, 0)
        right = output(LUTRA, "sim", *program, *values, *(word for word in options if word == "--fold"))
        if process.returncode != 0 or output(LUTRA, "decrypt", *secret, result) != right:
            raise SystemExit(f"{program[0]} failed, or gave a wrong result")
        return json.loads(stats.read_text()) | {"megabytes": usage.ru_maxrss / 1024}

    def median(
        self, program: Sequence[object], values: Sequence[str], *options: str, threads: int = 0
    ) -> Any:
        """The middle of up to five runs, as many as fit in about a second."""
        runs: list[Any] = []
        while len(runs) < 5 and sum(run["seconds"] for run in runs) < 1:
            runs.append(self.once(program, values, [*options, "--threads", threads or self.threads]))
        return sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2]

    def sample(self, path: Path) -> Any:
        return self.median([path], sample_values(path))


def latencies(threads: int, names: Iterable[str] = ()) -> dict[str, Any]:
    lines = output(LUTRA, "bench", "--json", "--threads", threads, *names).splitlines()
    return {row["name"]: row for row in map(json.loads, lines)}


def report_instructions(threads: int) -> None:
    def row(kind: str) -> list[object]:
        widths = (8, 16) if kind == "lut" else (8, 16, 32, 64)
        rows = list(latencies(threads, (f"{kind}{width}" for width in widths)).values())
        times = [f"{row['ms']:.1f}" for row in rows] + [""] * (4 - len(rows))
        return [f"`{kind}`", *times, f"{rows[0]['cold_ms']:.1f}", PUBLISHED.get(kind, "")]

    print_table(["Instruction", "8", "16", "32", "64", "8, cold", "8, published"], map(row, KINDS))


def report_programs(runs: Runs) -> None:
    def row(path: Path) -> list[object]:
        run = runs.sample(path)
        cost = json.loads(
            output(LUTRA, "cost", path, *sample_values(path), "--json", "--threads", runs.threads)
        )
        times = (run["seconds"], cost["seconds"], run["planning_seconds"])
        counts = (run["blind_rotations"], run["cmuxes"], round(run["megabytes"]))
        return [f"`{path.name}`", *(f"{1000 * time:.0f}" for time in times), *counts]

    header = ["Program", "ms", "predicted", "planning", "refreshes", "CMuxes", "MB"]
    print_table(header, map(row, sorted((ROOT / "programs").glob("*.*"))))


def report_columns(runs: Runs) -> None:
    numbers = [str(i * 2654435761 % 2**32) for i in range(1000)]
    path, table = runs.folder / "column.lasm", runs.folder / "column.csv"
    table.write_text("\n".join(["v", *numbers, ""]))

    def row(name: str) -> list[object]:
        path.write_text(COLUMNS[name])
        array = runs.median([path], ["total=0", "v=" + ",".join(numbers)])
        fold = runs.median([path, "-D", "N=1"], ["total=0", "--inputs", str(table)], "--fold")
        times = (array["seconds"], array["planning_seconds"], fold["seconds"])
        return [name, *(f"{1000 * time:.0f}" for time in times), array["blind_rotations"]]

    header = ["Over 1,000 values", "ms, one array", "planning", "ms, `--fold`", "refreshes"]
    print_table(header, map(row, COLUMNS))


def report_scaling(runs: Runs) -> None:
    def row(name: str) -> list[str]:
        path = runs.folder / "loop.lasm"
        path.write_text(LOOP.format(LOOPS[name]))

        def timed(turns: int, threads: int) -> Any:
            values = "v=" + ",".join(str(i * 89 % 256) for i in range(turns))
            return runs.median([path, "-D", f"N={turns}"], [values], threads=threads)

        one, two, long = timed(32, 1), timed(32, 2), timed(320, 2)
        ratios = (
            one["seconds"] / two["seconds"],
            *(long[what] / two[what] for what in ("seconds", "megabytes")),
        )
        return [name, f"{1000 * two['seconds']:.0f}", *(f"{ratio:.2f}" for ratio in ratios)]

    header = ["Loop", "ms, 32 turns", "one thread / two", "time, 320 / 32 turns", "memory, 320 / 32 turns"]
    print_table(header, map(row, LOOPS))


def chart(times: dict[str, tuple[float, float]]) -> str:
    """A pair of bars for each row, on a logarithmic scale from 1 ms."""
    left, decade, top, bottom = 120, 130, 34, 34 + 28 * len(times)
    parts = [f'<rect width="700" height="{bottom + 24}" fill="white"/>']
    for power in range(5):
        x = left + decade * power
        parts.append(f'<path d="M{x} {top}V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{10**power:,} ms</text>')
    for side, (label, colour) in enumerate((("Lutra", "#1f6feb"), ("TFHE-rs", "#999"))):
        parts.append(f'<text x="{left + 60 * side}" y="20" fill="{colour}" font-weight="bold">{label}</text>')
        for index, pair in enumerate(times.values()):
            y, width = top + 28 * index + 11 * side + 2, decade * math.log10(max(pair[side], 1))
            parts.append(f'<rect x="{left}" y="{y}" width="{width:.0f}" height="10" fill="{colour}"/>')
    for index, name in enumerate(times):
        parts.append(f'<text x="{left - 8}" y="{top + 28 * index + 17}" text-anchor="end">{name}</text>')
    frame = f'width="700" height="{bottom + 24}" font-family="sans-serif" font-size="12"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>\n' + "\n".join(parts) + "\n</svg>\n"


def report_peer(runs: Runs, svg: Path | None) -> None:
    os.environ.setdefault("CARGO_TARGET_DIR", str(ROOT / "build/tfhe-rs"))
    os.environ.update(RUSTFLAGS="-C target-cpu=native", RAYON_NUM_THREADS=str(runs.threads))
    crate = ("--manifest-path", ROOT / "bench/tfhe-rs/Cargo.toml", "--bin", "integers")
    theirs = json.loads(output("cargo", "run", "-q", "--release", *crate))
    instructions = latencies(runs.threads, (name for name in theirs if name[-1].isdigit()))
    times = {}
    for name, ms in theirs.items():
        sample = ROOT / f"programs/{name}.lasm"
        times[name] = (
            instructions[name]["ms"] if name in instructions else 1000 * runs.sample(sample)["seconds"],
            ms,
        )
    rows = (
        [f"`{name}`", f"{ours:.1f}", f"{ms:.0f}", f"{ms / ours:.1f}"] for name, (ours, ms) in times.items()
    )
    print_table(["", "Lutra, ms", "TFHE-rs, ms", "times faster"], rows)
    for kind, wanted in (("instructions", True), ("programs", False)):
        ratios = [ms / ours for name, (ours, ms) in times.items() if (name in instructions) == wanted]
        print(f"\nGeometric mean for {kind}: {statistics.geometric_mean(ratios):.1f}")
    if svg:
        svg.write_text(chart(times))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("report", choices=["instructions", "programs", "columns", "scaling", "peer"])
    parser.add_argument("svg", nargs="?", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    if arguments.report == "instructions":
        return report_instructions(arguments.threads)
    with tempfile.TemporaryDirectory() as folder:
        runs = Runs(Path(folder), arguments.threads)
        if arguments.report == "peer":
            return report_peer(runs, arguments.svg)
        reports = {"programs": report_programs, "columns": report_columns, "scaling": report_scaling}
        return reports[arguments.report](runs)


if __name__ == "__main__":
    main()
