"""Starts Dagster's web server and daemon and MLflow's servers, and stops them all together."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from matching.problems import InputError
from orchestration.pipeline.definitions import require_distinct_names
from orchestration.pipeline.launching import LOCATION, dagster_home
from orchestration.project.folder import Project
from orchestration.tracking import PAGES_VARIABLE
from orchestration.tracking.database import artifact_root, database_in, prepare, sqlite_uri, team_uri

HOST = "127.0.0.1"
_SECONDS_TO_STOP = 20


@dataclass(frozen=True)
class _Server:
    name: str
    arguments: list[str]
    """To Python, after `-m`."""
    port: int | None = None


def serve(projects: list[Project], port: int | None, mlflow_port: int | None, tell: Callable[[str], None]) -> None:
    """Until this process is interrupted or terminated, or one of the servers ends."""
    require_distinct_names(projects)
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    log_path = projects[0].store / "ui.log"
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        workspace = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "workspace.yaml"
        module = {"module_name": "orchestration.deployment", "location_name": LOCATION}
        workspace.write_text(yaml.safe_dump({"load_from": [{"python_module": module}]}))
        port = _free_port(port, 3000, [])
        tracking = {} if team_uri() else _mlflow_servers(projects, mlflow_port, port)
        servers = [
            _Server("Dagster", ["orchestration.servers.dagster_web", str(workspace), str(port)], port),
            _Server("Dagster's daemon", ["dagster._daemon", "run", "-w", str(workspace)]),
            *tracking.values(),
        ]
        environment = os.environ | {
            "DAGSTER_HOME": str(dagster_home(projects[0])),
            "DAGSTER_DISABLE_TELEMETRY": "true",
            "SAMEWISE_PROJECTS": os.pathsep.join(str(project.folder) for project in projects),
            PAGES_VARIABLE: json.dumps({name: f"http://{HOST}:{server.port}" for name, server in tracking.items()}),
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }
        tell(f"Starting. The servers' log is {log_path}.")
        running = stack.enter_context(_running(servers, environment, log_path))
        starting = [server for server in servers if server.port]
        while not (ended := [name for name, process in running.items() if process.poll() is not None]):
            if starting and _answers(starting[0].port):
                server = starting.pop(0)
                tell(f"{server.name}: http://{HOST}:{server.port}" + ("" if starting else "\nPress Ctrl-C to stop."))
            time.sleep(0.2)
        raise InputError(f"{ended[0]} has ended, so the other servers were stopped. See {log_path}.")
    tell("Stopped.")


def _mlflow_servers(projects: list[Project], asked: int | None, dagster_port: int) -> dict[str, _Server]:
    """One for each project, since each has its own database."""
    servers: dict[str, _Server] = {}
    taken = [dagster_port]
    for project in projects:
        prepare(database := database_in(project.store))
        taken.append(port := _free_port(None, taken[-1], taken) if servers else _free_port(asked, 5000, taken))
        store = [
            "--backend-store-uri",
            sqlite_uri(database),
            "--default-artifact-root",
            artifact_root(database).as_uri(),
        ]
        place = ["--host", HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
        servers[project.name] = _Server(f"MLflow for {project.name}", ["mlflow", "server", *store, *place], port)
    return servers


def _free_port(asked: int | None, first: int, taken: list[int]) -> int:
    for port in [asked] if asked else range(first, 65536):
        with suppress(OSError), socket.create_server((HOST, port)):
            if port not in taken:
                return port
    raise InputError(f"The port {asked} is in use. Choose another, or leave the option out.")


def _answers(port: int | None) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def _running(
    servers: list[_Server], environment: dict[str, str], log_path: Path
) -> Iterator[dict[str, subprocess.Popen[bytes]]]:
    """Each server leads a process group of its own, so that its children can be stopped with it."""
    running = {}
    try:
        with log_path.open("w") as log:
            for server in servers:
                running[server.name] = subprocess.Popen(
                    [sys.executable, "-P", "-m", *server.arguments],
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
        yield running
    finally:
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop, signal.SIG_IGN)
        _stop(list(running.values()))


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    deadline = time.monotonic() + _SECONDS_TO_STOP
    for process in processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(deadline - time.monotonic(), 0))
    for process in processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
