"""Time every command and public function on a small and a large generated input, with peak memory.

    python benchmarks/commands.py [--sizes 2000 200000] [--kind companies] [--trials 20] [--commands-only]

A command's time is its whole process, from CSV to CSV. A function's is the call alone, on DataFrames, but its CPU
time and memory are the whole process's. Models are trained on one set of tables and applied to another of the same
size. Kernels compile on first use, so on a new install discard the first run.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import SAMEWISE, Cost, call, generate, measure, print_header, print_row, two_tables

FUNCTIONS = ("fit", "link", "dedupe", "score", "evaluate", "errors", "explain", "reliance", "suggest", "index")
Row = tuple[str, str, str, str]


def commands(work: Path, trials: int) -> Iterator[Row]:
    known, new, model, out = work / "known", work / "new", work / "link" / "model", ["--out", work / "out.csv"]
    tables, truth = two_tables(new), ["--matches", new / "matches.csv"]
    with (new / "matches.csv").open() as lines:
        _, pair = next(lines), next(lines).strip().split(",")
    steps: dict[str, list[object]] = {
        "--help": [],
        "init": [work / "link", *two_tables(known), "--matches", known / "matches.csv"],
        "train": [work / "link", "--trials", trials],
        "init --table": [work / "dedupe", "--table", known / "table.csv", "--labels-col", "entity"],
        "train (one table)": [work / "dedupe", "--trials", trials],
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
        cost = measure(SAMEWISE, name.split()[0], *arguments)
        yield _row(f"`samewise {name}`", cost.seconds, cost)
    yield "The report, within `train`", f"{float(call('report_seconds', work / 'link').printed):.2f}", "", ""
    cost = call("look_up_seconds", work)
    yield "Look-up of one record, median", f"{float(cost.printed):.4f}", "", f"{cost.peak_megabytes:,.0f}"


def functions(work: Path, trials: int) -> Iterator[Row]:
    for name in FUNCTIONS:
        cost = call("function_seconds", name, work, trials)
        yield _row(f"`{'matching' if name == 'fit' else 'model'}.{name}`", float(cost.printed), cost)


def _row(name: str, seconds: float, cost: Cost) -> Row:
    return name, f"{seconds:.2f}", f"{cost.cpu_seconds:.1f}", f"{cost.peak_megabytes:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2000, 200_000], help="records in each table")
    parser.add_argument("--kind", choices=["companies", "people", "products"], default="companies")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--commands-only", action="store_true", help="leave out the Python functions")
    options = parser.parse_args()
    print_header("Records", "Step", "Seconds", "CPU seconds", "Peak MB")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            for seed, name in enumerate(("known", "new")):
                generate(options.kind, size, seed, Path(scratch, name))
            for steps in (commands,) if options.commands_only else (commands, functions):
                for row in steps(Path(scratch), options.trials):
                    print_row([f"2 x {size:,}", *row])


if __name__ == "__main__":
    main()
