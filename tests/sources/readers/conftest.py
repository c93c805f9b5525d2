import pytest

from incmine.sources.readers import streams


@pytest.fixture
def save(tmp_path):
    """Write a text or bytes to a file, and give its path."""

    def write(content, name="input.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def tiny_chunks(monkeypatch):
    """Have lines, quotes, characters and receipts straddle the ends of chunks."""
    monkeypatch.setattr(streams, "CHUNK_BYTES", 211)
