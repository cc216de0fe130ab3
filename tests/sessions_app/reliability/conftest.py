import pytest

from tests.sessions_app.device_setup.conftest import device, far_away  # noqa: F401
from tests.support.scenes import SHOP


@pytest.fixture
def shop(phone):
    """Its process, in front."""
    phone.launch(SHOP)
    return phone.android.processes.named(SHOP)


@pytest.fixture
def crash(phone):
    def crash_it(trace="java.lang.IllegalStateException: boom\n\tat shop.Cart.pay(Cart.kt:7)", package=SHOP):
        with phone.android.changing():
            phone.android.activities.crash(package, trace)

    return crash_it


@pytest.fixture
def abort(phone):
    def abort_it(message="index 9 of 3"):
        with phone.android.changing():
            phone.android.activities.abort(SHOP, message)

    return abort_it


@pytest.fixture
def leftovers(phone):
    """The recorders that still run on the phone, and the files that they have left."""

    def look():
        android = phone.android
        files = [
            path
            for path, entry in android.files.seen_by(0).walk("/data")
            if not entry.is_directory and ("agentweb-" in path or "bugreport-" in path)
        ]
        running = [
            p.name for p in android.processes.all() if p.name in ("perfetto", "simpleperf", "screenrecord")
        ]
        return files + running + ["dumpstate"] * bool(android.health.dumpstate)

    return look
