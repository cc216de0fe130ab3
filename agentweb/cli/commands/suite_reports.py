"""What `task test` leaves on the disk: a JUnit file, and a report's folder."""

import io
import threading
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime

from agentweb.cli.commands.flows import Reply
from agentweb.client import sending, transfer
from agentweb.client.endpoint import Endpoint
from agentweb.client.table import Fields, spec_of
from agentweb.core.errors import CommandError
from agentweb.core.local_files import expanded, explaining_write_errors, writing_whole
from sessions_app.flows import reports
from traces.report.junit import junit
from traces.report.model import Failure, Journey, Report

_OUR_JUNIT = b'<testsuites name="agentweb"'


class Reporter:
    """It fetches each flow's part as that flow ends, so a server that stops later loses none of it."""

    def __init__(self, fields: Fields) -> None:
        self._fields, self._started_at = fields, datetime.now(UTC)
        self._fetched: dict[str, Journey] = {}
        self._lock, self._endpoint = threading.Lock(), Endpoint()
        self.folder = None
        if "report" in fields:
            from traces.report.folder import Folder

            self.folder = Folder(expanded(fields["report"]))
            with self._writing("report"):
                self.folder.clear()
        self._junit = expanded(fields["junit"]) if "junit" in fields else None
        # Or a run that ends early would leave the last run's verdicts for CI to publish.
        with suppress(OSError):
            if self._junit and self._junit.is_file() and _OUR_JUNIT in self._junit.read_bytes()[:100]:
                self._junit.unlink()

    def _writing(self, option: str) -> AbstractContextManager[None]:
        hint = f"Give --{option} a place that you can write to."
        return explaining_write_errors(self._fields[option], hint)

    def fetch(self, reply: Reply) -> None:
        if not self.folder:
            return
        # A full disk is told of at the end, when the documents cannot be written either.
        with self._lock, suppress(CommandError, OSError):
            for attempt in filter(lambda each: "run_id" in each, [reply, *reply.get("earlier_attempts", ())]):
                asked = {"run_id": attempt["run_id"], "report": "true"}
                if told := sending.send(spec_of("task status"), asked).json().get("report"):
                    journey = self._fetched[attempt["run_id"]] = Journey(**told)
                    for name in journey.files():
                        self.folder.keep(name, self._download)

    def _download(self, name: str) -> bytes | None:
        content = io.BytesIO()
        with suppress(CommandError):
            transfer.download(name, content, name, self._endpoint)
            return content.getvalue()
        return None

    def write(self, title: str, replies: list[Reply], seconds: float) -> None:
        self._endpoint.close()
        journeys = list(map(self._journey_of, replies))
        report = Report(
            title=title, started_at=self._started_at, elapsed_ms=seconds * 1000, journeys=journeys
        )
        if self.folder:
            with self._writing("report"):
                self.folder.finish(report, self._fields.get("report_url", ""))
        if path := self._junit:
            with self._writing("junit"), writing_whole(path) as file:
                file.write(junit(report, self.folder.seen_from(path.parent) if self.folder else None))

    def _journey_of(self, reply: Reply) -> Journey:
        journey = self._fetched.get(reply.get("run_id", "")) or self._from_reply(reply)
        outcome, error = reports.outcome_of(reply), reply.get("error")
        # What went wrong after the last step, such as a picture that was not saved, is only in the reply.
        if error and not journey.failures:
            journey.failures = [_failure(error, f"Hint: {error['remediation']}")]
        if build := reply.get("build"):
            journey.builds = [reports.build_line(build)]
        journey.notes += filter(None, [reply.get("skipped"), reply.get("warning")])
        journey.earlier_attempts = [
            self._fetched.get(each["run_id"])
            or Journey(name=journey.name, outcome="failed", failures=[_failure(each, f"See {each['url']}")])
            for each in reply.get("earlier_attempts", ())
        ]
        named = {"outcome": outcome, "source": reply["source_name"], "variant": reply.get("variant", "")}
        return journey.model_copy(
            update=named | {"name": journey.name.removesuffix(f" [{named['variant']}]")}
        )

    def _from_reply(self, reply: Reply) -> Journey:
        journey = Journey(
            name=reply.get("label") or reply["source_name"],
            outcome="skipped",
            elapsed_ms=reply.get("elapsed_ms"),
        )
        if error := reply.get("error"):
            told = reports.run_lines(reply | {"steps": [], "warning": None, "earlier_attempts": []})
            journey.failures = [_failure(error, *told[1:])]
        elif not reply.get("skipped"):
            journey.notes = reports.run_lines(reply | {"warning": None})
        if self.folder and "run_id" in reply:
            journey.notes.append("Its steps are missing, because the server did not give them.")
        return journey


def _failure(error: Reply, *notes: str) -> Failure:
    title, _, cause = reports.printable(error["message"]).partition("\n")
    return Failure(title=title, cause=cause, code=error["code"], notes=list(notes))
