"""The client, and a session of it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from agentweb.client import sending
from agentweb.client.commands import Commands, server_commands
from agentweb.client.connection import Response
from agentweb.client.endpoint import Endpoint
from agentweb.client.errors import Error, error_of, reply_in
from agentweb.client.table import Fields, Spec
from agentweb.core.errors import Code, CommandError

if TYPE_CHECKING:
    from pathlib import Path

# pytest prints the arguments of each frame that it shows, and these may be passwords.
__tracebackhide__ = True

_HEADER_BY_OPTION = {"deadline_ms": "X-Timeout-Ms", "idempotency_key": "Idempotency-Key"}
_CLOSED = (Code.SESSION_EXPIRED.wire_name, "ERR_LEASE_LOST")


class _Caller(Commands):
    def __init__(self, endpoint: Endpoint, session_id: str | None) -> None:
        self._endpoint = endpoint
        self._session_id = session_id
        # Fields for each `expect screenshot` that does not give its own, such as `baselines`.
        self.screenshot_defaults: Fields = {}

    def call(self, command: str, /, *arguments: Any, **fields: Any) -> dict[str, Any]:
        """Runs a command by its name in the CLI, such as "action tap"."""
        with _own_errors():
            spec, fields = self._request(command, arguments, fields)
            destination = fields.pop(spec.get("saves_as", "output"), None) if spec.get("has_file") else None
            export_to = fields.pop("export_path", None) if "exported_by" in spec else None
            response = self._send(spec, fields, as_json=True)
            reply = response.json() if response.is_json else {"text": response.body.decode()}
            self._note_crashes(reply)
            if destination is not None and reply.get("file"):
                from agentweb.client import transfer

                transfer.save_reply(reply, os.fspath(destination), spec.get("saves_as"), self._endpoint)
        if response.exit_code:
            raise error_of(reply, response.exit_code)
        if export_to is not None:
            export, key = spec["exported_by"]
            reply["export_path"] = self.call(export, reply[key], output_path=export_to)["output_path"]
        return reply

    def text(self, command: str, /, *arguments: Any, **fields: Any) -> str:
        """Like `call`, but returns what the CLI prints, which is the form to show a model."""
        with _own_errors():
            spec, fields = self._request(command, arguments, fields)
            if spec.get("has_file") and fields.keys() & {spec.get("saves_as", "output"), "export_path"}:
                raise _invalid("`text` saves no file.", "Use `call`, or the command's method.")
            response = self._send(spec, fields, as_json=False)
        text = response.body.decode(errors="replace")
        self._note_crashes(reply := reply_in(text))
        if response.exit_code:
            raise error_of(reply, response.exit_code)
        return text

    def upload(self, path: str | os.PathLike[str]) -> str:
        """Sends a file or folder once, and gives what to pass for it to any number of commands."""
        from agentweb.client import transfer

        with _own_errors():
            return transfer.upload(os.fspath(path), True, self._endpoint)

    def download(self, file: str, to: str | os.PathLike[str]) -> "Path":
        """Saves the `file` of a reply as `to`, or into it if that is a folder."""
        from agentweb.client import transfer

        with _own_errors():
            return transfer.save(file, os.fspath(to), file, follow_link=True, endpoint=self._endpoint)

    def _request(self, command: str, arguments: tuple[Any, ...], given: Fields) -> tuple[Spec, Fields]:
        spec = _spec_of(command)
        names = [each["field"] for each in spec["arguments"] if each["field"] != "session_id"]
        if len(arguments) > len(names) or given.keys() & names[: len(arguments)]:
            raise TypeError(f"`{command}` takes by position only: {', '.join(names) or 'nothing'}; each once")
        named = dict(zip(names, arguments, strict=False)) | given
        fields = {name: value for name, value in named.items() if value is not None}
        takes_session = any(each["field"] == "session_id" for each in [*spec["arguments"], *spec["options"]])
        if self._session_id and takes_session and "serial" not in fields:
            fields.setdefault("session_id", self._session_id)
        if (steps := spec.get("steps_in", "")) in fields:
            fields[steps] = [self._step(step) for step in fields[steps]]
        if not self._session_id:
            sending.use_android_serial(spec, fields)
        return spec, self._prepared(spec, fields)

    def _step(self, step: object) -> Fields:
        if not isinstance(step, Mapping):
            raise _invalid("A batch's step is not a dict.", 'Write {"command": "action tap", "ref": "g1a1"}.')
        return self._prepared(_spec_of(str(step.get("command"))), dict(step))

    def _prepared(self, spec: Spec, fields: Fields) -> Fields:
        if spec["route"] == "/expect/screenshot":
            fields = self.screenshot_defaults | fields
        sending.upload_files(spec, fields, self._endpoint)
        return fields

    def _send(self, spec: Spec, fields: Fields, *, as_json: bool) -> Response:
        headers = {name: str(fields.pop(key)) for key, name in _HEADER_BY_OPTION.items() if key in fields}
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise _invalid("idempotency_key or deadline_ms is not one line of ASCII.", "A UUID makes a key.")
        return sending.send(
            spec,
            fields,
            as_json=as_json,
            over=self._endpoint.borrow(),
            headers=headers,
            endpoint=self._endpoint,
        )

    def _note_crashes(self, reply: dict[str, Any]) -> None:
        pass


class Client(_Caller):
    """Talks to `url`, or the server at AGENTWEB_URL, or this machine's, which it starts if need be."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        super().__init__(Endpoint(url, token), None)

    def session(self, device: str | None = None, **fields: Any) -> "Session":
        """Opens a session. `fields` are those of `session start`."""
        started = self.call("session start", **{"device_serial": device, **fields})
        return Session(self._endpoint, started["session_id"], started["device_serial"], started["url"])

    def close(self) -> None:
        """Closes the connection. Sessions stay open."""
        self._endpoint.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Session(_Caller):
    """The same commands, about one device."""

    def __init__(self, endpoint: Endpoint, session_id: str, serial: str, url: str) -> None:
        super().__init__(endpoint, session_id)
        self.id = session_id
        self.serial = serial
        self.url = url
        # Each crash and ANR that a reply has told of, with that reply's `url`.
        self.crashes: list[dict[str, Any]] = []

    def _note_crashes(self, reply: dict[str, Any]) -> None:
        for each in (reply, *reply.get("results", ())):
            if isinstance(each, dict):
                self.crashes += [{"url": each.get("url"), **crash} for crash in each.get("crashes") or ()]

    def close(self) -> None:
        """Frees the device. The history stays."""
        try:
            self.call("session stop")
        except Error as error:
            if error.code not in _CLOSED:
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, fault: BaseException | None, _: TracebackType | None) -> None:
        # A server that is gone must not hide the error that ended the block.
        with suppress(*[Error] if fault else []):
            self.close()

    def __repr__(self) -> str:
        return f"<Session {self.id} on {self.serial}>"


def _spec_of(command: str) -> Spec:
    if command not in server_commands():
        from agentweb.client.suggestions import unknown_command

        group, _, word = command.rpartition(" ")
        raise _invalid(unknown_command(group, word, server_commands()), "`agentweb --help` lists them.")
    return server_commands()[command]


def _invalid(message: str, remediation: str) -> CommandError:
    return CommandError(Code.INVALID_REQUEST, message, remediation)


@contextmanager
def _own_errors() -> Iterator[None]:
    try:
        yield
    except CommandError as fault:
        raise error_of(fault.as_reply(), fault.code.exit_code) from None
