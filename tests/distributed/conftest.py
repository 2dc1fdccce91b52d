import pytest
from distributed import LocalCluster

import matching
from benchmarks.loopback import DASK_ON_LOOPBACK
from matching.examples import people, products

QUICK = {"search": {"trials": 1}, "network": {"epochs": 6, "ensemble": 2}, "splits": {"folds": 2}}


@pytest.fixture(scope="package")
def cluster():
    """A scheduler and two worker processes. A worker that dies is replaced."""
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, memory_limit=0, **DASK_ON_LOOPBACK) as running:
        yield running


@pytest.fixture
def idle_scheduler():
    with LocalCluster(n_workers=0, processes=True, **DASK_ON_LOOPBACK) as running:
        yield running.scheduler_address


@pytest.fixture(scope="package")
def linker():
    """Trained on enough matches to screen its keys, which then run in waves."""
    known = people(900, seed=1)
    return matching.fit(known.left, known.right, known.matches, **QUICK)


@pytest.fixture(scope="package")
def deduper():
    return matching.fit(products(250, seed=1).one_table(), labels_col="entity", **QUICK)
