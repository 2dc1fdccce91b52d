"""Exhaustive scoring beside neer-match's `predict`: one similarity map, every pair, pairs for each CPU second.

    python benchmarks/exhaustive.py FOLDER --fields name city ... --neer-python PATH

FOLDER holds left.csv, right.csv and matches.csv. Each field gets the same eight measures. Imports, reading and a
first call are left out on both sides. Our time is that of a whole `evaluate`, with its blocking and figures.
"""

import argparse
import json
import time
from pathlib import Path

from measuring import measure, print_header, print_row

import matching
from matching.tables import read_table

MEASURES = ["discrete", "levenshtein", "jaro", "jaro_winkler", "indel", "prefix", "token_sort_ratio", "token_set_ratio"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fields", nargs="+", required=True)
    parser.add_argument("--neer-python", required=True, help="an interpreter that has neer-match 0.9")
    options = parser.parse_args()
    frames = [read_table(options.folder / f"{name}.csv").to_pandas() for name in ("left", "right", "matches")]
    measures = dict.fromkeys(options.fields, MEASURES)
    model = matching.fit(*frames, similarity_map=measures, search={"trials": 1})
    model.evaluate(*frames)
    start = time.process_time()
    model.evaluate(*frames, exhaustive=True)
    ours = time.process_time() - start
    peer = measure(
        options.neer_python, Path(__file__).with_name("neer_match_peer.py"), options.folder, json.dumps(measures)
    )
    theirs, pairs = float(peer.printed.split()[-1]), len(frames[0]) * len(frames[1])
    print_header("Pairs", "Measures", "samewise", "neer-match", "Ratio")
    rates = (f"{pairs / seconds:,.0f}" for seconds in (ours, theirs))
    print_row([f"{pairs:,}", str(len(MEASURES) * len(measures)), *rates, f"{theirs / ours:.1f}"])


if __name__ == "__main__":
    main()
