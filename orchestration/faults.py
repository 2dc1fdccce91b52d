"""Failures of the machine or of a server, as opposed to mistakes in a project."""

import sqlite3
import sys

from matching.problems import InputError


class Fault(InputError):
    """The same run may succeed later."""


def as_fault(error: BaseException) -> Fault | None:
    """The error in plain words, if a disk, a database or MLflow is at its root."""
    tracking = sys.modules.get("orchestration.tracking.connection")  # MLflow is not imported for the sake of an error.
    if tracking and (fault := tracking.tracking_fault(error)):
        return fault
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, Fault | OSError | sqlite3.OperationalError):
        cause = cause.__cause__
    if cause is None or isinstance(cause, Fault):
        return cause
    if isinstance(error, InputError):
        return Fault(str(error))
    return Fault(f"The project's files could not be used ({cause}). If the disk is full, make room and try again.")
