"""A web process tells the worker that it has viewers. The task returns at once."""

from functools import partial

from agentweb.core.broker import app
from devices.fleet.inventory import fleet
from devices.mirror.feed import feed_of
from sessions_app.mirror.privacy import audience


@app.task(name="agentweb.mirror.watch")
def watch(serial: str, channel: str, decodes_h264: bool, needs_key_frame: bool) -> None:
    phone = fleet.phone(serial)
    feed_of(phone).watch(
        channel, partial(audience, phone), decodes_h264=decodes_h264, needs_key_frame=needs_key_frame
    )
