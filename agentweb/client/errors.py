"""What the client raises, which is one class for each of the CLI's exit codes, and errors as text."""

import re
from types import SimpleNamespace
from typing import Any, cast

from agentweb.core.errors import CommandError, ErrorCode
from agentweb.core.verdicts import ExitCode, Verdict

# Not compiled here, since each CLI call imports this. In a batch, each reply begins with its number.
_ERROR_TEXT = r"(?ms)^(?:\[\d+\] )?(ERR_\w+): (.*?)(?:\nHint: ([^\n]*)|\s*\Z)"
_CRASH_TEXT = r'(?m)^! (\S+) (crashed|is not responding): "(.*)"$'
_LINK_TEXT = r"(?m)^(?:Verdict: \w+\. )?See (https?://\S+)$"


class Error(Exception):
    """A command did not succeed. `reply` is all that the server said."""

    def __init__(self, reply: dict[str, Any]) -> None:
        super().__init__(reply)
        # A batch's own error only says where it stopped.
        last = (reply.get("results") or [None])[-1]
        cause = last if isinstance(last, dict) and last.get("error") else reply
        problem = cause.get("error") or {}
        self.reply = reply
        self.code: str = problem.get("code", "")
        self.message: str = problem.get("message", "The command did not pass.")
        self.remediation: str = problem.get("remediation", "")
        self.context: dict[str, Any] = problem.get("context", {})
        self.url: str | None = cause.get("url")

    def __str__(self) -> str:
        lines = [f"{self.code}: {self.message}" if self.code else self.message]
        lines += [f"Hint: {self.remediation}"] if self.remediation else []
        return "\n".join(lines + ([f"See {self.url}"] if self.url else []))


class Failed(Error):
    """A check did not pass, or the command was refused."""


class Undetermined(Error):
    """agentweb could not look or act, which says nothing about the app."""


class InvalidRequest(Error):
    """The call does not fit the command. Nothing was done."""


def error_of(reply: dict[str, Any], exit_code: int) -> Error:
    if exit_code == ExitCode.USAGE:
        return InvalidRequest(reply)
    # A flow that ran out of time has an exit code of its own, and either verdict.
    timed_out_blind = exit_code == ExitCode.TIMED_OUT and reply.get("verdict") == Verdict.UNDETERMINED
    return Undetermined(reply) if exit_code == ExitCode.UNDETERMINED or timed_out_blind else Failed(reply)


def servers_error(error: dict[str, Any], exit_code: int) -> CommandError:
    """A reply's error, to raise again. Its code is a stand-in, since a client lacks the features' codes."""
    code = SimpleNamespace(wire_name=error["code"], exit_code=ExitCode(exit_code))
    return CommandError(cast(ErrorCode, code), error["message"], error["remediation"], **error["context"])


def reply_in(text: str) -> dict[str, Any]:
    """The error, the crashes and the link in a reply that was asked for as text."""
    found, link = re.search(_ERROR_TEXT, text), re.search(_LINK_TEXT, text)
    code, message, remediation = found.groups("") if found else ("", text.strip(), "")
    error = {"code": code, "message": message, "remediation": remediation}
    crashes = [
        {"package": package, "kind": "crash" if what == "crashed" else "anr", "summary": summary}
        for package, what, summary in re.findall(_CRASH_TEXT, text)
    ]
    return {"text": text, "error": error, "crashes": crashes, "url": link and link[1]}


def error_text(error: dict[str, Any]) -> str:
    return f"{error['code']}: {error['message']}\nHint: {error['remediation']}"


def notices(reply: dict[str, Any]) -> list[str]:
    """The warning and the crashes that any reply may have."""
    crashes = [f"! {one['package']} {one['kind']}: {one['summary']!r}" for one in reply.get("crashes", ())]
    return ([f"Warning: {reply['warning']}"] if reply.get("warning") else []) + crashes
