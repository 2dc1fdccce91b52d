"""What the benchmarks share: generated files, whole processes measured, and Markdown tables.

A child's peak memory starts from its parent's, so this process imports nothing heavy and holds no table.
"""

import os
import platform
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

SAMEWISE = Path(sysconfig.get_path("scripts")) / "samewise"
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    printed: str


def measure(*command: object) -> Cost:
    """Run one process to its end. The benchmark stops if it fails."""
    words, start = list(map(str, command)), time.perf_counter()
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as complaints:
        process = subprocess.Popen(words, stdout=printed, stderr=complaints)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        printed.seek(0)
        complaints.seek(0)
        if process.returncode:
            sys.exit(f"{complaints.read()[-3000:]}\n{' '.join(words)} exited {process.returncode}")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _RSS_UNIT / 1e6, printed.read())


def call(name: str, *arguments: object) -> Cost:
    """Run one function of calls.py in a process of its own."""
    return measure(sys.executable, Path(__file__).with_name("calls.py"), name, *arguments)


def generate(kind: str, size: int, seed: int, folder: Path) -> Path:
    """A folder of left.csv and right.csv with `size` records each, matches.csv, and both as table.csv."""
    call("generate", kind, size, seed, folder)
    return folder


def two_tables(data: Path) -> list[object]:
    return ["--left", data / "left.csv", "--right", data / "right.csv"]


def print_header(*titles: str) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    print(f"{platform.system()} on {platform.machine()}, {cores} cores, Python {platform.python_version()}.\n")
    print_row(titles)
    print_row(["---"] * len(titles))


def print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
