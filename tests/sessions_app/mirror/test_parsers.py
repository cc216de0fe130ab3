import json
from contextlib import suppress

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentweb.core.errors import Code, CommandError
from devices.mirror.scrcpy.h264 import read_format
from sessions_app.mirror import messages

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("size", "pixels", "options", "profile"),
    [
        ((464, 1024), "yuv420p", {"profile": "baseline"}, "42"),
        ((1080, 2400), "yuv420p", {"profile": "main"}, "4d"),
        ((1024, 456), "yuv420p", {"x264-params": "cqm=jvt"}, "64"),
        ((328, 200), "yuv420p", {"x264-params": "interlaced=1"}, "64"),
        ((322, 202), "yuv422p", {}, "7a"),
        ((321, 201), "yuv444p", {}, "f4"),
    ],
)
def test_the_size_is_read_from_a_real_encoders_parameter_set(size, pixels, options, profile):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height = size
    encoder.pix_fmt, encoder.options = pixels, options | {"preset": "veryfast"}
    packets = encoder.encode(av.VideoFrame(*size, pixels)) + encoder.encode(None)

    found = read_format(bytes(packets[0]))

    assert (found.width, found.height) == size
    assert found.codec.startswith(f"avc1.{profile}")


@quick
@given(st.sampled_from([b"", b"\0\0\1\x67", b"\0\0\1\x67\x64\0\x20"]), st.binary(max_size=60))
def test_any_parameter_set_gives_a_possible_size_or_a_value_error(start, rest):
    with suppress(ValueError):
        found = read_format(start + rest)
        assert 0 < found.width < 65536
        assert 0 < found.height < 65536


_values = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["touch", "type", "\ud800"])
)
_names = st.sampled_from(["number", "command", "fields", "is_live", "after_ms", "x", "text", "other"])


@quick
@given(st.sampled_from(["ack", "input", "more", 1]), st.dictionaries(_names, _values, max_size=3))
def test_any_message_is_understood_or_refused_as_invalid(kind, fields):
    try:
        outcome = messages.parse(json.dumps({"type": kind, **fields})).type
    except CommandError as refusal:
        outcome = refusal.code
    assert outcome in (kind, Code.INVALID_REQUEST)
