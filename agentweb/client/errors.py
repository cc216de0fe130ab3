"""What the client raises: one class for each of the CLI's exit codes."""

import re
from typing import Any

from agentweb.core.errors import CommandError
from agentweb.core.verdicts import ExitCode, Verdict

# In a batch, each reply begins with its number.
_ERROR_TEXT = re.compile(
    r"^(?:\[\d+\] )?(ERR_\w+): (.*?)(?:\nHint: ([^\n]*)|\s*\Z)", re.MULTILINE | re.DOTALL
)
_CRASH_TEXT = re.compile(r'^! (\S+) (crashed|is not responding): "(.*)"$', re.MULTILINE)
_LINK_TEXT = re.compile(r"^(?:Verdict: \w+\. )?See (https?://\S+)$", re.MULTILINE)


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
    """It is not so, or the command was refused."""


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


def error_from(fault: CommandError) -> Error:
    """For what goes wrong on this side of the connection."""
    return error_of({"status": "error", "error": fault.as_json()}, fault.code.exit_code)


def reply_in(text: str) -> dict[str, Any]:
    """The error, the crashes and the link in a reply that was asked for as text."""
    found, link = _ERROR_TEXT.search(text), _LINK_TEXT.search(text)
    code, message, remediation = found.groups("") if found else ("", text.strip(), "")
    error = {"code": code, "message": message, "remediation": remediation}
    crashes = [
        {"package": package, "kind": "crash" if what == "crashed" else "anr", "summary": summary}
        for package, what, summary in _CRASH_TEXT.findall(text)
    ]
    return {"text": text, "error": error, "crashes": crashes, "url": link and link[1]}
