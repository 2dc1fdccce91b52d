"""Work spread over the workers of a Dask cluster, the one place that uses Dask."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from matching.compute.parcels import pack, unpack
from matching.compute.spreading import spreading_with
from matching.problems import InputError

if TYPE_CHECKING:
    from distributed import Client, Future


@contextmanager
def on_cluster(address: str, *, folder: str | Path | None = None, timeout: float = 30) -> Iterator[None]:
    """Within the block, trials, blocking and scoring run on the workers of the Dask scheduler at `address`.

    Every worker must see `folder` at the same path; the default suits workers on this machine. Cleaned records and
    pairs are kept there until the block ends. `timeout` is the seconds to wait for the scheduler and a first worker.
    """
    parent = None if folder is None else Path(folder).expanduser().absolute()
    if parent is not None and not parent.is_dir():
        raise InputError(f"The shared folder {parent} does not exist. Create it where every worker can see it.")
    with (
        TemporaryDirectory(prefix="samewise-", dir=parent, ignore_cleanup_errors=True) as own,
        _connect(address, timeout) as client,
    ):
        _check_workers(client, Path(own), timeout)
        with spreading_with(partial(_on_workers, client, Path(own)), Path(own)):
            yield


def _connect(address: str, timeout: float) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask. Install it with: pip install 'samewise[distributed]'") from None
    advice = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
    if not address or not address.strip():  # Dask would start a cluster of its own, open to the network.
        raise InputError(f"The scheduler's address is empty. {advice}")
    try:
        return Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}). {advice}") from None


def _check_workers(client: "Client", folder: Path, timeout: float) -> None:
    try:
        client.wait_for_workers(1, timeout=timeout)
    except TimeoutError:
        raise InputError("The scheduler has no workers. Start some with `dask worker ADDRESS`.") from None
    # These calls use the standard library alone, so they also run on a worker that lacks samewise.
    for worker, found in client.run(version, "samewise", on_error="return").items():
        if found != (own := version("samewise")):
            has = "no samewise" if isinstance(found, PackageNotFoundError) else f"samewise {found}"
            raise InputError(f"The worker {worker} has {has}. Install samewise {own} on every worker.")
    for worker, error in client.run(Path.touch, folder / "seen", on_error="return").items():
        if error is not None:
            raise InputError(
                f"The worker {worker} cannot write in {folder}. Name a folder that all workers share, with"
                " --shared-folder, shared_folder in samewise.yaml or folder= in Python,"
                " and run them as your own user."
            )


def _on_workers(
    client: "Client", folder: Path, work: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any]
) -> Iterator[Any]:
    """Only a few tasks wait at a time, so neither the workers nor this process pile up results."""
    from distributed import KilledWorker

    if not (items := list(items)):
        return
    parcel, most_waiting = pack(shared, folder), 2 * sum(client.nthreads().values())
    waiting: deque[Future] = deque()
    try:
        for item in items:
            # As one callable, the arguments are kept from Dask's search for tasks and keys within them.
            waiting.append(client.submit(partial(_run, work, parcel, folder, item), key=_key(work)))
            if len(waiting) > most_waiting:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except KilledWorker:
        raise InputError(
            "One task ended several workers in turn, most likely for want of memory. Give each worker more."
        ) from None


def _key(work: Callable[[Any, Any], Any]) -> str:
    return f"{work.__name__.strip('_')}-{uuid4()}"


def _run(work: Callable[[Any, Any], Any], parcel: bytes, folder: Path, item: Any) -> Any:
    return work(unpack(parcel, folder), item)
