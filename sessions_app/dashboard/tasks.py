"""What the dashboard asks of a device. It is a task and not a command: it has no reply and no history."""

from functools import cache

from agentweb.core.broker import app
from devices.fleet.feed import Feed
from devices.fleet.inventory import fleet
from sessions_app.dashboard.log_feed import LogFeed
from sessions_app.dashboard.tree_feed import TreeFeed


@cache
def _feeds_of(serial: str) -> tuple[Feed, ...]:
    phone = fleet.phone(serial)
    return TreeFeed(phone), LogFeed(phone)


@app.task(name="agentweb.watch")
def watch(serial: str, viewer: str, topics: list[str], hurry: bool) -> None:
    """Sends these topics, and no others, to the channel `viewer` for the next few seconds."""
    for feed in _feeds_of(serial):
        if feed.topic not in topics:
            feed.drop(viewer)
            continue
        feed.renew(viewer)
        if hurry:
            feed.wake()
