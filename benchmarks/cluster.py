"""What `link` costs on a Dask cluster: in the calling process, and on the workers.

    python benchmarks/cluster.py MODEL FOLDER

FOLDER holds left.csv and right.csv. The cluster is two worker processes on loopback.
"""

import argparse
import tempfile
import time
from pathlib import Path

from distributed import LocalCluster
from loopback import DASK_ON_LOOPBACK
from measuring import SAMEWISE, measure, print_header, print_row, two_tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **DASK_ON_LOOPBACK) as cluster,
        cluster.get_client() as client,
        tempfile.TemporaryDirectory() as scratch,
    ):
        before = sum(client.run(time.process_time).values())
        where = "--out", Path(scratch, "links.csv"), "--scheduler", cluster.scheduler_address
        cost = measure(SAMEWISE, "link", options.model, *two_tables(options.folder), *where)
        on_workers = sum(client.run(time.process_time).values()) - before
    print_header("Seconds", "Caller's CPU seconds", "Caller's peak MB", "Workers' CPU seconds")
    print_row(f"{figure:,.0f}" for figure in (cost.seconds, cost.cpu_seconds, cost.peak_megabytes, on_workers))


if __name__ == "__main__":
    main()
