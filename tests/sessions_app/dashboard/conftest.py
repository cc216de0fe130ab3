import pytest

from tests.sessions_app.dashboard.pages import log_followers
from tests.support.server import eventually


@pytest.fixture(autouse=True)
def _no_log_follower_is_left(phone):
    """Also keeps a test from joining the follower of the test before it."""
    yield
    eventually(lambda: all(follower.ended for follower in log_followers(phone)))
