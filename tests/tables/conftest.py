import pytest

from matching.tables import Source, read_table


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes as a file, and reads that."""

    def save_and_read(content, name="people.csv", **settings):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(Source(path=path, **settings))

    return save_and_read
