"""Movies, written frame by frame with no display."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Array
from ..io.atomic import replacing

SUFFIXES = (".mp4", ".gif")
MOST_FPS = 50  # A GIF counts in hundredths of a second, and players slow down a delay of one.


def write_movie(path: str | Path, frames: Iterable[Array], fps: float = 25) -> None:
    """Write an MP4 or a looping GIF, whole or not at all. One frame at a time is in memory.

    Frames are grey, RGB or RGBA, of one size, and 8-bit or from 0 to 1. NaN is black.
    """
    import av

    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is no name for a movie, which ends in .mp4 or .gif.")
    if not 0.1 <= fps <= MOST_FPS:
        raise InputError(f"A movie has 0.1 to {MOST_FPS} frames a second, not {fps}.")
    pictures = map(_rgb, frames)
    if (first := next(pictures, None)) is None:
        raise InputError(f"There are no frames for {path}.")
    is_gif, rate = path.suffix.lower() == ".gif", Fraction(fps).limit_denominator(100)
    # H.264 takes even sizes only.
    padding = [(0, 0 if is_gif else size % 2) for size in first.shape[:2]] + [(0, 0)]
    with replacing(path) as temporary, av.open(str(temporary.absolute()), "w") as movie:
        stream = movie.add_stream("gif", rate) if is_gif else movie.add_stream("libx264", rate)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.height, codec.width = np.pad(first, padding).shape[:2]
        codec.pix_fmt = "pal8" if is_gif else "yuv420p"
        codec.options = {} if is_gif else {"crf": "18", "preset": "veryfast"}
        for number, picture in enumerate(chain([first], pictures)):
            if picture.shape != first.shape:
                raise InputError(f"Frame {number + 1} of {path} differs in size from the first.")
            pixels = _with_palette(picture) if is_gif else np.pad(picture, padding, mode="edge")
            frame = av.VideoFrame.from_ndarray(pixels, "pal8" if is_gif else "rgb24")  # type: ignore[arg-type]
            frame.pts = number
            movie.mux(stream.encode(frame))
        movie.mux(stream.encode())


def _rgb(frame: Array) -> Array:
    if frame.dtype != np.uint8:
        frame = np.rint(255 * np.nan_to_num(frame.astype(float)).clip(0, 1)).astype(np.uint8)
    return np.dstack([frame] * 3) if frame.ndim == 2 else np.ascontiguousarray(frame[..., :3])


def _with_palette(picture: Array) -> tuple[Array, Array]:
    """Indices and their 256 ARGB colours. FFmpeg's fixed palette would band grey images."""
    from PIL import Image

    indexed = Image.fromarray(picture).quantize(255, Image.Quantize.MAXCOVERAGE)
    colours = np.reshape(indexed.getpalette() or [], (-1, 3))
    palette = np.full((256, 4), 255, np.uint8)
    palette[: len(colours), 1:] = colours
    return np.asarray(indexed), palette
