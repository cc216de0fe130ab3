import pytest


@pytest.fixture
def device(rig):
    """Runs a command on the phone without a session. It must end with the given error, or with none."""

    def run(command, /, fails=None, **fields):
        answer = rig.server.call(command, serial=rig.serial, **fields)
        assert answer.code == (fails and f"ERR_{fails}"), answer.text
        assert rig.phone.unknown_commands == []
        return answer

    return run


@pytest.fixture
def saved(tmp_path):
    def save(content, name="app.apk"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
        return str(tmp_path / name)

    return save


@pytest.fixture
def far_away(server):
    """The environment of a CLI on another machine, which must upload and download."""
    return {"AGENTWEB_URL": server.url, "AGENTWEB_TOKEN": server.token}
