"""A method for each command of the table. Their types are in commands.pyi, which is generated."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from agentweb.client.table import Spec, load_specs


@cache
def server_commands() -> dict[str, Spec]:
    """The server's commands, except those whose reply is a bare file: `download` fetches that."""
    return {
        name: spec for name, spec in load_specs().items() if "route" in spec and "is_download" not in spec
    }


def method_name(command: str) -> str:
    return command.replace(" ", "_").replace("-", "_")


@cache
def _command_by_method() -> dict[str, str]:
    return {method_name(name): name for name in server_commands()}


class Commands:
    call: Callable[..., dict[str, Any]]

    def __getattr__(self, method: str) -> Callable[..., dict[str, Any]]:
        if method not in _command_by_method():
            raise AttributeError(f"There is no command {method!r}", name=method, obj=self)
        return partial(self.call, _command_by_method()[method])

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_command_by_method()]
