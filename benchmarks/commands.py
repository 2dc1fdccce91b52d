"""Time every command and public function on a small and a large generated input, with peak memory.

    python benchmarks/commands.py [--sizes 2000 100000] [--kind companies] [--trials 20] [--only STEP...]

A command's time is its whole process, from CSV to CSV. A function's is the call alone, on DataFrames, but its CPU
time and memory are the whole process's. Models are trained on one set of tables and applied to another of the same
size. Kernels compile on first use, so on a new install discard the first run.

`--only` names the steps to run, as in `--only init train index look-up "served look-up"`. All need `init` and `train`.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from measuring import SAMEWISE, Cost, call, generate, measure, print_header, print_row, two_tables

FUNCTIONS = ("fit", "link", "dedupe", "score", "evaluate", "errors", "explain", "reliance", "suggest", "index")
Figures = tuple[str, str, str]
Steps = Iterator[tuple[str, Callable[[], Figures]]]


def commands(work: Path, trials: int) -> Steps:
    known, new, model, out = work / "known", work / "new", work / "link" / "model", ["--out", work / "out.csv"]
    tables, truth = two_tables(new), ["--matches", new / "matches.csv"]
    with (new / "matches.csv").open() as lines:
        _, pair = next(lines), next(lines).strip().split(",")
    steps: dict[str, list[object]] = {
        "--help": [],
        "init": [work / "link", *two_tables(known), "--matches", known / "matches.csv"],
        "train": [work / "link", "--trials", trials],
        "init --table": [work / "dedupe", "--table", known / "table.csv", "--labels-col", "entity"],
        "train on one table": [work / "dedupe", "--trials", trials],
        "link": [model, *tables, *out],
        "dedupe": [work / "dedupe" / "model", "--table", new / "table.csv", *out],
        "score": [model, *tables, "--pairs", new / "matches.csv", *out],
        "evaluate": [model, *tables, *truth],
        "errors": [model, *tables, *truth, *out],
        "explain": [model, *tables, *truth],
        "explain --pair": [model, *tables, "--pair", *pair],
        "suggest": [model, *tables, *out],
        "index": [model, "--right", new / "right.csv", "--out", work / "index"],
        "suggest --index": [model, "--left", new / "left.csv", "--index", work / "index", *out],
    }
    for name, arguments in steps.items():
        yield name, partial(_command, name.split()[0], *arguments)
    yield "report", partial(_latency, "report_seconds", work)
    yield "look-up", partial(_latency, "look_up_seconds", work)
    yield "served look-up", partial(_latency, "served_look_up_seconds", work)


def functions(work: Path, trials: int) -> Steps:
    for name in FUNCTIONS:
        yield f"{name}()", partial(_function, name, work, trials)


def _command(*words: object) -> Figures:
    cost = measure(SAMEWISE, *words)
    return _figures(cost.seconds, cost)


def _function(name: str, work: Path, trials: int) -> Figures:
    cost = call("function_seconds", name, work, trials)
    return _figures(float(cost.printed), cost)


def _latency(name: str, work: Path) -> Figures:
    return f"{float(call(name, work).printed):.3f}", "", ""


def _figures(seconds: float, cost: Cost) -> Figures:
    return f"{seconds:.2f}", f"{cost.cpu_seconds:.1f}", f"{cost.peak_megabytes:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2000, 100_000], help="records in each table")
    parser.add_argument("--kind", choices=["companies", "people", "products"], default="companies")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--only", nargs="+", metavar="STEP")
    options = parser.parse_args()
    print_header("Records", "Step", "Seconds", "CPU seconds", "Peak MB")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            for seed, name in enumerate(("known", "new")):
                generate(options.kind, size, seed, Path(scratch, name))
            for steps in (commands, functions):
                for name, run in steps(Path(scratch), options.trials):
                    if not options.only or name in options.only:
                        print_row([f"2 x {size:,}", name, *run()])


if __name__ == "__main__":
    main()
