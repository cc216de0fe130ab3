"""Lines of text from a picture, by RapidOCR. The `ocr` extra has it, and it is loaded on first use."""

import math
import os
import threading
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from devices.screen import Rect

HOW_TO_INSTALL = "For OCR, install `agentweb[ocr]` on the device's host (in a clone: `uv sync --extra ocr`)."
# The time to find lines grows with the area. At this size a phone's smallest print is still found.
_FINDING_PIXELS = 360_000
# Below this, most readings are icons, or letters of a script that the model lacks.
_LEAST_CONFIDENCE = 0.8
# A reading takes hundreds of megabytes, so devices take turns.
_one_at_a_time = threading.Lock()


class Line(NamedTuple):
    text: str
    bounds: Rect


def is_installed() -> bool:
    return bool(find_spec("rapidocr") and find_spec("onnxruntime"))


def read_lines(image: Image.Image) -> list[Line]:
    """From the top down. Lines are found in a small copy of the picture, and read from the picture itself."""
    image = image.convert("RGB")
    scale = min(1.0, math.sqrt(_FINDING_PIXELS / (image.width * image.height)))
    small = image.resize(
        (math.ceil(image.width * scale), math.ceil(image.height * scale)), Image.Resampling.BILINEAR
    )
    with _one_at_a_time:
        boxes = getattr(_engine()(small, use_det=True, use_rec=False), "boxes", None)
    corners = ((*box.min(axis=0), *box.max(axis=0)) for box in (() if boxes is None else boxes))
    places = [Rect(*(round(edge / scale) for edge in box)) for box in corners]

    def row_and_column(place: Rect) -> tuple[int, int]:
        middle = place.center[1]
        return min(
            it.center[1] for it in places if 2 * abs(it.center[1] - middle) <= place.height
        ), place.left

    return [Line(text, it) for it in sorted(places, key=row_and_column) if (text := _read(image, it))]


def still_shown(lines: list[Line], earlier: Image.Image, now: Image.Image) -> list[Line]:
    """Those lines of one picture that another has in the same place, perhaps on a moving background."""
    return [
        line
        for line in lines
        if earlier.crop(line.bounds) == now.crop(line.bounds) or _read(now, line.bounds) == line.text
    ]


def _read(image: Image.Image, place: Rect) -> str:
    if not place.area:
        return ""
    with _one_at_a_time:
        found = _engine()(image.crop(place).convert("RGB"), use_det=False, use_rec=True)
    return str(found.txts[0]).strip() if found.txts and found.scores[0] >= _LEAST_CONFIDENCE else ""


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    import rapidocr

    onnxruntime.disable_telemetry_events()
    # Without their paths, it would check the models against a list and might download them.
    models = Path(rapidocr.__file__).with_name("models")
    return rapidocr.RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.use_cls": False,
            "Global.use_preprocess_img": False,
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Det.limit_side_len": 32,
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            # Each line is padded to this width, and most labels are short.
            "Rec.rec_img_shape": [3, 48, 64],
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )
