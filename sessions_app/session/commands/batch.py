"""Several commands in one request."""

import json
from typing import Annotated, Any, Literal

from pydantic import Field, PrivateAttr

from agentweb.core import dispatch
from agentweb.core.calls import Call
from agentweb.core.errors import Code, CommandError, code_named
from agentweb.core.schema import Output, Positional, Problem, Typed
from agentweb.core.table import Command, Where, command, find_command
from agentweb.core.verdicts import ExitCode
from sessions_app.session.calls import SessionInput
from sessions_app.session.codes import SessionCode

MAX_COMMANDS = 200


class BatchInput(SessionInput):
    commands: Annotated[
        list[dict[str, Any]], Field(min_length=1, max_length=MAX_COMMANDS), Positional(), Typed()
    ]
    """Each is `command` and its fields. The CLI takes command lines, or `-` to read them from stdin."""
    settle: bool = False
    """Settle the last action, so that its reply shows what the whole batch changed."""

    def patience_s(self) -> float:
        """As long as its commands could take one by one. This also validates all before any runs."""
        return sum(
            dispatch.WORK_BUDGET_S + step.validate(fields).patience_s() for step, fields in self.steps()
        )

    def steps(self) -> list[tuple[Command, dict[str, Any]]]:
        steps = []
        for number, entry in enumerate(self.commands, start=1):
            fields = {name: value for name, value in entry.items() if name != "command"}
            try:
                step = find_command(str(entry.get("command")))
                if step.name == "batch":
                    raise CommandError(
                        Code.INVALID_REQUEST, "A batch cannot hold a batch.", "List its commands."
                    )
                step.validate(fields)
            except CommandError as fault:
                message = f"Nothing was run. Command {number}: {fault.message}"
                raise CommandError(fault.code, message, fault.remediation, index=number) from None
            steps.append((step, fields))
        actions = [fields for step, fields in steps if "settle" in step.input_type.model_fields]
        if self.settle and actions:
            actions[-1].setdefault("settle", True)
        return steps


class Batched(Output):
    status: Literal["done", "error"] = "done"
    completed: int = 0
    """How many succeeded. The one after them failed or reported a crash, and the rest were not run."""
    results: list[Any] = []
    """Each reply so far, the failed one included."""

    _texts: list[str] = PrivateAttr(default_factory=list)
    _exit_code: ExitCode = PrivateAttr(default=ExitCode.DONE)

    def text(self) -> str:
        return "".join(self._texts) + (f"{self.error.message}\n" if self.error else "")

    def http_status(self) -> int:
        return 200

    def exit_code(self) -> ExitCode:
        return self._exit_code


@command("batch", "/batch", where=Where.WEB, client={"steps_in": "commands"})
async def batch(call: Call, args: BatchInput) -> Batched:
    """Run several commands in order, and stop at the first that fails or at a crash."""
    steps = args.steps()
    output = Batched()
    for number, (step, fields) in enumerate(steps, start=1):
        if args.session_id and "session_id" in step.input_type.model_fields and not fields.get("serial"):
            fields = {"session_id": args.session_id, **fields}
        budget_s = min(
            call.deadline.remaining_s(), dispatch.WORK_BUDGET_S + step.validate(fields).patience_s()
        )
        reply = await dispatch.execute(
            step.name,
            fields,
            call.caller,
            as_text=call.job.as_text,
            batch_id=call.job.diagnostic_id,
            budget_s=budget_s,
        )
        body = reply.body.decode(errors="replace")
        output.results.append(json.loads(body) if reply.media_type == "application/json" else body)
        output._texts.append(f"[{number}] {body.rstrip()}\n")
        if reply.error_code or reply.reports_crash:
            where = f"Stopped at command {number} of {len(steps)}, `{step.name}`"
            if reply.reports_crash:
                code, output._exit_code = SessionCode.APP_CRASHED.wire_name, ExitCode.FAILED
                where += ": the app crashed or stopped responding"
            else:
                code, output._exit_code = reply.error_code or "", ExitCode(reply.exit_code)
            remediation = "The last of the results says why. Do not send the earlier commands again."
            fault = CommandError(
                code_named(code), f"{where}. The rest were not run.", remediation, index=number
            )
            output.status, output.error = "error", Problem.of(fault)
            break
        output.completed = number
    return output
