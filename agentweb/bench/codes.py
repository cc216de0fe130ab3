"""Why a run stops. All but the last two are failed admission checks."""

from agentweb.core.errors import ErrorCode


class BenchCode(ErrorCode):
    BENCH_DEVICE_STATE = 409, "The device is not in the state that the benchmark's cell names.", True
    BENCH_SERVER_IDENTITY = 409, "The server that answers is not the one that the benchmark started.", True
    BENCH_APP_GENERATION = 409, "The app's process is not the one that the benchmark's cell names.", True
    BENCH_ANCHOR = 409, "The screen lacks its anchor, or a tap target that a tap changes.", True
    BENCH_CANNOT_RUN = 400, "A benchmark lacks a program, the checkout, consent, or a folder of its own."
    BENCH_INVALID_RESULTS = 400, "A benchmark's results do not fit their schema or their hashes."
