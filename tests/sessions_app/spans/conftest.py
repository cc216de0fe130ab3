from tests.sessions_app.evidence.conftest import build, times_run

__all__ = ["build", "times_run"]
