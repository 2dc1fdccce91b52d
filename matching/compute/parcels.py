"""Objects sent to workers with their large arrays left in a folder that all can read.

A worker maps the arrays that it needs, so processes on one host share them, and a worker's death loses nothing.
The rest of the object is small, and travels inside each task. No pickle is ever written to the folder.
"""

import hashlib
import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np

_SMALLEST_FILED = 16_384  # bytes


def pack(value: Any, folder: Path) -> bytes:
    class Packer(pickle.Pickler):
        def persistent_id(self, part: Any) -> str | None:
            large = isinstance(part, np.ndarray) and part.nbytes >= _SMALLEST_FILED and not part.dtype.hasobject
            return _file(part, folder) if large else None

    parcel = io.BytesIO()
    Packer(parcel, pickle.HIGHEST_PROTOCOL).dump(value)
    return parcel.getvalue()


def unpack(parcel: bytes, folder: Path) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, name: str) -> np.ndarray:
            return np.asarray(np.load(folder / name, mmap_mode="c", allow_pickle=False))

    return Unpacker(io.BytesIO(parcel)).load()


def _file(array: np.ndarray, folder: Path) -> str:
    """Named by its contents, so that an array which several steps share is written once."""
    digest = hashlib.sha256(f"{array.dtype.str} {array.shape} {np.isfortran(array)}".encode())
    digest.update(array.ravel("A").view(np.uint8).data)
    path = folder / f"{digest.hexdigest()[:32]}.npy"
    if not path.exists():
        draft = path.with_suffix(".draft.npy")
        np.save(draft, array, allow_pickle=False)
        draft.rename(path)
    return path.name
