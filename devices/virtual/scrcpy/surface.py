"""What the encoder reads. A phone has hardware for this, so here it costs as little as it can."""

import av
from av.video.reformatter import VideoReformatter
from PIL import Image

from ..ui import raster
from ..ui.geometry import Size
from ..ui.shapes import Scene


class Surface:
    def __init__(self, display: Size, video: Size) -> None:
        self._display = display
        self._video = video
        self._scale = max(video) / max(display)
        self._converter = VideoReformatter()
        self._frame: av.VideoFrame | None = None
        self._drawn: tuple[Scene, int] | None = None
        self._count = 0

    def show(self, still: Scene, moving: Scene) -> av.VideoFrame:
        """While `still` stays the same, only the rows from the top of `moving` down are drawn again."""
        top = min((shape.rect.top for shape, _clip in moving), default=0)
        # Two rows share their colour.
        first_row = top * self._video[1] // self._display[1] & ~1
        if self._frame is None or self._drawn != (still, top):
            self._frame = self._convert(raster.draw(still, self._display, self._scale, moving), 0)
            self._drawn = still, top
        else:
            strip = raster.draw_below(int(top * self._scale), still, self._display, self._scale, moving)
            for whole, part in zip(self._frame.planes, self._convert(strip, first_row).planes, strict=True):
                memoryview(whole)[-part.buffer_size :] = memoryview(part)
        self._count += 1
        self._frame.pts = self._count
        return self._frame

    def _convert(self, image: Image.Image, first_row: int) -> av.VideoFrame:
        width, height = self._video
        frame = av.VideoFrame.from_bytes(image.tobytes("raw", "RGBX"), *image.size, format="rgba")
        return self._converter.reformat(frame, width, height - first_row, "yuv420p", threads=1)
