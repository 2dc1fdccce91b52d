"""Files and folders that appear whole or not at all, even if the process is killed."""

import ctypes
import glob
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from matching.problems import InputError

_STAGE, _LOCK, _DISPLACED = ".partial", ".lock", ".displaced"


@contextmanager
def atomic_file(path: str | Path) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` if the block succeeds."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file to write.")
    with _draft_of(target) as draft:
        yield draft
        _settle(draft, target)
        draft.replace(target)


@contextmanager
def atomic_folder(path: str | Path) -> Iterator[Path]:
    """An empty temporary folder to fill, which takes the place of `path` if the block succeeds."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_dir():
        raise InputError(f"{path} is a file. Give the name of a folder to write.")
    with _draft_of(target) as draft:
        draft.mkdir()
        yield draft
        _settle(draft, target)
        if not (target.exists() and _exchange(draft, target)):
            # Where folders cannot be swapped, the old one steps aside, and `_holding` puts it back if need be.
            if target.exists():
                target.rename(draft.parent / _DISPLACED)
            draft.rename(target)


def check_folder_of(path: Path) -> None:
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path.name}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path.name}: the folder {path.parent} is read-only. Choose another.")


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """A path of the same name in a hidden folder beside `target`. A lock tells other writers that it is in use."""
    check_folder_of(target)
    prefix = f".{target.name[:50]}."
    stage = target.with_name(f"{prefix}{secrets.token_hex(4)}{_STAGE}")
    try:
        for other in target.parent.glob(f"{glob.escape(prefix)}{'?' * 8}{_STAGE}"):
            with suppress(Timeout, OSError), _holding(other, target):
                pass
        with _holding(stage, target):
            stage.mkdir()
            yield stage / target.name
        _flush(target.parent)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"Could not write {target}: {reason}. Nothing was changed. Make room there, or choose another place."
        ) from error


@contextmanager
def _holding(stage: Path, target: Path) -> Iterator[None]:
    """Locks a stage, which fails at once if its writer is alive, and clears it away afterwards."""
    lock = stage.with_suffix(_LOCK)
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            if (stage / _DISPLACED).exists() and not target.exists():
                (stage / _DISPLACED).rename(target)
            shutil.rmtree(stage, ignore_errors=True)
            with suppress(OSError):
                lock.unlink()


def _settle(draft: Path, target: Path) -> None:
    """Puts the draft on the disk, and keeps it as private as what it replaces."""
    for path in [*draft.rglob("*"), draft]:
        _flush(path)
    if target.exists():
        shutil.copymode(target, draft)


def _flush(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _exchange(first: Path, second: Path) -> bool:
    """Swaps two paths in one step, if the system and the file system can."""
    if sys.platform == "win32":
        return False
    libc, swap, here = ctypes.CDLL(None), 2, -100  # RENAME_EXCHANGE or RENAME_SWAP, and AT_FDCWD.
    if hasattr(libc, "renameat2"):
        return libc.renameat2(here, bytes(first), here, bytes(second), swap) == 0
    return hasattr(libc, "renamex_np") and libc.renamex_np(bytes(first), bytes(second), swap) == 0
