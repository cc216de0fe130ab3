import pytest

from tests.sessions_app.device_setup.building import apk
from tests.support.scenes import SHOP


@pytest.fixture
def build(tmp_path):
    """`build("fix")` saves a build of the shop, and gives its path. Each word gives another hash."""

    def save(word="new", **manifest):
        path = tmp_path / f"{word}.apk"
        # A zip holds the time at which it was made.
        if not path.exists():
            path.write_bytes(apk(**{"package": SHOP, "entries": {"classes.dex": word}} | manifest))
        return str(path)

    return save


@pytest.fixture
def times_run(phone):
    """`times_run("am start")`: how many of the phone's shell lines had these words."""
    return lambda words: sum(words in request.name for request in phone.requests)
