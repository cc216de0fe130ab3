from contextlib import ExitStack

import pytest

from tests.sessions_app.mirror.support import Player, Socket, device_id, scrcpy_jar


@pytest.fixture(scope="session")
def with_scrcpy(tmp_path_factory):
    """The environment of a server that has a scrcpy jar. The viewer's browser then chooses the path."""
    jar = tmp_path_factory.mktemp("scrcpy") / "scrcpy-server"
    jar.write_bytes(scrcpy_jar())
    return {"SCRCPY_SERVER_PATH": str(jar)}


@pytest.fixture(scope="session")
def _mirror_rig(start_rig, with_scrcpy):
    return start_rig(with_scrcpy)


@pytest.fixture
def _quiet_rig(_mirror_rig):
    return _mirror_rig


@pytest.fixture
def device(rig):
    return device_id(rig)


@pytest.fixture(params=["jpeg", "h264"])
def path(request):
    return request.param


@pytest.fixture
def play(server, device, open_page):
    """`play(path)` gives a player that is live on that path."""

    def start(path, session=None, **context_options):
        page = open_page(server, **context_options)
        if path == "jpeg":
            page.add_init_script("delete window.VideoDecoder")
        player = Player(page, device, session)
        player.wait_for("status", state="live", path=path)
        return player

    return start


@pytest.fixture
def watch(server, device):
    """`watch(path)` gives a bare websocket that has had a picture by that path."""
    with ExitStack() as sockets:

        def start(path, geometry=(1080, 2400, 0), **options):
            socket = sockets.enter_context(Socket(server, device, h264=path == "h264", **options))
            socket.wait_for("status", state="live", path=path)
            socket.wait_for("frames", geometry=list(geometry))
            return socket

        yield start


@pytest.fixture
def take_over(server, device):
    """As a person does on a page. A caller with a token is then somebody else."""
    yield lambda: server.rows(
        "insert into devices_control (device_id, holder_id, page, expires_at) "
        "select ?, id, 'a page', '2999-01-01 00:00:00' from auth_user",
        device,
    )
    server.rows("delete from devices_control")
