"""Time `link` and `dedupe` on generated products and companies, at sizes ten times apart.

    python benchmarks/text_scaling.py [--sizes 10000 100000 1000000] [--train-size 10000] [--trials 20]

A size counts all records: half in each table for `link`. One model of each kind serves every size. Times are of the
whole process, from CSV to CSV, and the ratio is to the size before.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from measuring import SAMEWISE, call, generate, measure, print_header, print_row, two_tables


def scale(kind: str, sizes: Sequence[int], work: Path) -> None:
    before: dict[str, float] = {}
    for size in sizes:
        data, out = generate(kind, size // 2, 1, work / "new"), work / "out.csv"
        for command, tables in (("link", two_tables(data)), ("dedupe", ["--table", data / "table.csv"])):
            cost = measure(SAMEWISE, command, work / command, *tables, "--out", out)
            f1 = 100 * float(call("f1", command, data, out).printed)
            ratio = f"{cost.seconds / before[command]:.1f}" if command in before else ""
            before[command] = cost.seconds
            figures = f"{cost.seconds:.1f}", ratio, f"{cost.peak_megabytes:,.0f}", f"{f1:.1f}"
            print_row([kind, f"`{command}`", f"{size:,}", *figures])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--kinds", nargs="+", choices=["products", "companies"], default=["products", "companies"])
    parser.add_argument("--train-size", type=int, default=10_000)
    parser.add_argument("--trials", type=int, default=20)
    options = parser.parse_args()
    print_header("Records of", "Command", "Records", "Seconds", "Time ratio", "Peak MB", "F1")
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as scratch:
            known = generate(kind, options.train_size // 2, 0, Path(scratch, "known"))
            call("fit_models", known, scratch, options.trials)
            scale(kind, options.sizes, Path(scratch))


if __name__ == "__main__":
    main()
