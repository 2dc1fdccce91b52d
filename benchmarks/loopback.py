"""Servers on loopback, for the benchmarks and the tests."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

HOST = "127.0.0.1"
DASK_ON_LOOPBACK = {"host": HOST, "dashboard_address": f"{HOST}:0", "worker_dashboard_address": f"{HOST}:0"}
T = TypeVar("T")


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


def answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def wait_for(condition: Callable[[], T], seconds: float = 300) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.3)
    return value


@contextmanager
def mlflow_command(*arguments: str, **variables: str) -> Iterator[str]:
    """Runs one of MLflow's servers, and gives its address once it listens."""
    port, path = free_port(), f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-m", "mlflow", *arguments, "--host", HOST, "--port", str(port), "--workers", "1"]
    environment = os.environ | variables | {"PATH": path}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, start_new_session=True)
    try:
        wait_for(lambda: answers(port) or process.poll() is not None)
        yield f"http://{HOST}:{port}"
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
