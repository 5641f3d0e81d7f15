import pytest

from napari_elastic_am import read_landmarks


@pytest.fixture
def read(tmp_path):
    """Save a text under a name, and read its landmarks."""

    def read(name, text, *images, encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_landmarks(tmp_path / name, *images, **options)

    return read
