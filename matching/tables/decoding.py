"""A text file, compressed or not and in any encoding, as a stream of UTF-8."""

import io
from pathlib import Path

import pyarrow as pa

from matching.problems import InputError

_BLOCK = 1 << 20


def find_encoding(path: Path) -> str:
    import charset_normalizer

    # With no chunks to judge for style, the library takes the first encoding in which all the bytes are valid.
    # Codes and names in many scripts look like noise to it, and would count against the right one.
    found = charset_normalizer.from_bytes(
        _telling_block(path), cp_isolation=["utf_8", "utf_16", "cp1252"], chunk_size=0, preemptive_behaviour=False
    ).best()
    if found is None:
        raise wrong_encoding(path, "UTF-8, UTF-16 or Windows-1252")
    return found.encoding


def open_utf8(path: Path, encoding: str) -> pa.NativeFile:
    stream = _open_bytes(path)
    return stream if encoding in ("utf_8", "utf-8") else pa.transcoding_input_stream(stream, encoding, "utf-8")


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    """The file's text without a byte-order mark, and with its line ends as they are."""
    return io.TextIOWrapper(open_utf8(path, encoding), encoding="utf-8-sig", newline="")


def wrong_encoding(path: Path, expected: str) -> InputError:
    return InputError(
        f"{path.name} is not {expected} text throughout. Save it as UTF-8, or set the source's `encoding`."
    )


def _open_bytes(path: Path) -> pa.NativeFile:
    return pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else "detect")


def _telling_block(path: Path) -> bytes:
    """The first block that is more than ASCII, however late it comes, ending between two characters."""
    with _open_bytes(path) as stream:
        while (block := stream.read(_BLOCK)) and block.isascii():
            pass
        whole = bytearray(block)
        while not whole[-2:].isascii() and len(whole) < 2 * _BLOCK and (more := stream.read(2)):
            whole += more
    return bytes(whole)
