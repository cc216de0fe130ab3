"""The settings of `agentweb worker`."""

from agentweb.settings import *  # noqa: F403

IS_WORKER = True
