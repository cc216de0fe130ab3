"""The checks of a cell's device, server and app. A mismatch stops the run."""

from agentweb import __version__
from agentweb.bench.codes import BenchCode
from agentweb.bench.daemons import OURS, Daemon
from agentweb.bench.phones import Device, wrong_state
from agentweb.bench.readings import Reading
from agentweb.bench.waiting import comes_true
from agentweb.core.errors import CommandError

# How long a device may take to go down, or a process on it to end.
PATIENCE_S = 15.0


def device_is_on(device: Device) -> None:
    if (state := device.wire.state()) != "device":
        raise wrong_state(f"{device.serial} should be on, and is not ({state.rstrip('.')}).")
    if not device.has_booted():
        raise wrong_state(f"{device.serial} has not finished booting.")


def device_is_off(device: Device) -> None:
    if not comes_true(lambda: device.wire.state() != "device", PATIENCE_S):
        raise wrong_state(f"{device.serial} should be off, and is still on.")


def device_is_not_automated(device: Device) -> None:
    if not comes_true(lambda: not device.is_automated(), PATIENCE_S):
        raise wrong_state(f"An automation server that the benchmark did not start runs on {device.serial}.")


def server_is_stopped(daemon: Daemon) -> None:
    if health := daemon.health():
        raise _wrong_server(
            f"{daemon.name} should be stopped, and process {health.get('pid')} answers as it."
        )


def server_is_the_one_started(daemon: Daemon) -> None:
    health, process = daemon.health() or {}, daemon.process
    if process is None or health.get("pid") != process.pid or not process.is_running():
        answering = f"process {health['pid']}" if "pid" in health else "nothing"
        started = f"process {process.pid}" if process else "none"
        raise _wrong_server(f"The benchmark started {started} as {daemon.name}, and {answering} answers.")
    if daemon.name == OURS and health.get("version") != __version__:
        raise _wrong_server(f"The server is version {health.get('version')}, not {__version__}.")


def setup_succeeded(reading: Reading) -> None:
    """Stops the run if one of the untimed commands that prepare a cell has failed."""
    if reading.sample.failure:
        step = list(reading.sample.steps_ms)[-1]
        message = f"`{step}` failed before the cell began: {reading.sample.detail}"
        raise _wrong_server(message) if step.startswith("daemon") else wrong_state(message)


def app_is_stopped(device: Device, package: str) -> None:
    if not comes_true(lambda: not device.process_of(package), PATIENCE_S):
        raise _wrong_app(f"{package} should be stopped, and runs as {device.process_of(package)}.")


def app_is_new(device: Device, package: str, earlier: str) -> str:
    process = device.process_of(package)
    if process in ("", earlier):
        raise _wrong_app(f"{package} should run in a new process, and has {process or 'none'}.")
    return process


def app_is_unchanged(device: Device, package: str, earlier: str) -> None:
    if (process := device.process_of(package)) != earlier or not process:
        raise _wrong_app(
            f"{package} should still run as {earlier or 'a process'}, and has {process or 'none'}."
        )


def _wrong_server(message: str) -> CommandError:
    remedy = "Run the benchmark again, and leave its processes alone meanwhile."
    return CommandError(BenchCode.BENCH_SERVER_IDENTITY, message, remedy)


def _wrong_app(message: str) -> CommandError:
    remedy = "Check that the app is installed, does not crash, and is not started again by the system."
    return CommandError(BenchCode.BENCH_APP_GENERATION, message, remedy)
