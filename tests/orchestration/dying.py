"""`samewise train` in a process of its own, which meets a fault. Its libraries are imported once for all of them."""

import multiprocessing
import os
import pkgutil
import resource
import signal
import sys

from orchestration.cli import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "orchestration.pipeline.launching",
        "orchestration.tracking.registry",
        "data_checks.sources",
        "matching.selection.search",
        "matching.report.writing",
        "torch._dynamo",
    ]
)


def start_training(project, *, die_after=None, calls=1, largest_file=None):
    """`die_after` names a function, as module:attribute, after so many `calls` of which the process is killed."""
    process = _CONTEXT.Process(target=_train, args=(project, die_after, calls, largest_file))
    process.start()
    return process


def exit_code(process):
    process.join()
    return process.exitcode


def _train(project, die_after, calls, largest_file):
    sys.stderr = (project.parent / "stderr.txt").open("w")
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    if die_after:
        owner, _, name = die_after.replace(":", ".").rpartition(".")
        real, seen = pkgutil.resolve_name(die_after), []

        def deadly(*arguments, **keywords):
            seen.append(real(*arguments, **keywords))
            if len(seen) == calls:
                os.kill(os.getpid(), signal.SIGKILL)
            return seen[-1]

        setattr(pkgutil.resolve_name(owner), name, deadly)
    main(["train", str(project)])
