"""What a web process tells the worker outside of commands. Each task returns at once."""

from agentweb.core.broker import app
from agentweb.core.sealing import unseal
from devices.fleet.inventory import fleet
from devices.mirror import live
from devices.mirror.feed import feed_of


@app.task(name="agentweb.mirror.unwatch")
def unwatch(serial: str, channel: str) -> None:
    feed_of(fleet.phone(serial)).unwatch(channel)


@app.task(name="agentweb.mirror.continue")
def continue_gesture(gesture_id: str, sealed_piece: str) -> None:
    live.deliver(gesture_id, live.Piece(**unseal(sealed_piece)))
