import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from napari_elastic_am import Cancelled, InputError
from napari_elastic_am.figures.movie import write_movie

RAMP = np.tile(np.linspace(0, 0.5, 51), (33, 1))
FRAMES = [np.dstack([RAMP + step / 10, RAMP, 0.5 - RAMP]) for step in range(5)]


def test_an_mp4_of_odd_size_plays_its_frames(tmp_path):
    write_movie(tmp_path / "a.mp4", iter(FRAMES), 10)
    with av.open(tmp_path / "a.mp4") as movie:
        assert movie.streams.video[0].average_rate == 10
        shown = [frame.to_ndarray(format="rgb24")[:33, :51] for frame in movie.decode(video=0)]
    assert np.abs(np.array(shown) / 255 - FRAMES).mean() < 0.02


def test_a_gif_loops_and_keeps_its_colours(tmp_path):
    write_movie(tmp_path / "a.GIF", iter(FRAMES), 10)
    with Image.open(tmp_path / "a.GIF") as movie:
        assert (movie.info["loop"], movie.info["duration"]) == (0, 100)
        shown = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(movie)]
    assert np.abs(np.array(shown) / 255 - FRAMES).max() < 0.01


def test_a_movie_that_stops_leaves_no_file(tmp_path):
    def frames():
        yield RAMP
        raise Cancelled

    with pytest.raises(Cancelled):
        write_movie(tmp_path / "a.mp4", frames())
    with pytest.raises(InputError, match="Frame 2"):
        write_movie(tmp_path / "a.gif", [RAMP, RAMP.T])
    assert not list(tmp_path.iterdir())
