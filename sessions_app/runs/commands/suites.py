"""`task suite add`. The CLI runs a suite, so only it knows of the flows that never reached a device."""

from typing import Annotated, Literal

from django.db import transaction
from pydantic import Field

from agentweb.core.calls import Call
from agentweb.core.schema import Done, Input
from agentweb.core.table import Where, command
from sessions_app.models import Case, Suite
from sessions_app.runs.journal import announce

_KEPT_SUITES = 1000

Text = Annotated[str, Field(max_length=4096, pattern=r"^[^\x00]*$")]


class CaseInput(Input):
    source_name: Text
    """The flow's file."""
    variant: Text = ""
    """Its settings, such as dark_mode=on."""
    outcome: Literal["passed", "flaky", "failed", "undetermined", "invalid", "skipped"]
    """Its verdict."""
    message: Text = ""
    """Why it did not pass."""
    run_id: Annotated[str, Field(pattern=r"^(r-[0-9a-f]{10})?$")] = ""
    """Its last attempt, if it began."""


class SuiteInput(Input):
    title: Text
    """What was run, such as its folder."""
    elapsed_ms: Annotated[float, Field(ge=0, le=1e10)] = 0
    """How long it took."""
    cases: Annotated[list[CaseInput], Field(min_length=1, max_length=10_000)]
    """One for each flow in each variant."""


class SuiteAdded(Done):
    suite_id: str
    url: str

    def lines(self) -> list[str]:
        return [self.url]


@command("task suite add", "/tasks/suites", where=Where.WEB)
def add(call: Call, args: SuiteInput) -> SuiteAdded:
    """Keep a suite's verdicts for the dashboard. `task test` does this itself."""
    with transaction.atomic():
        suite = Suite.objects.create(
            title=args.title, elapsed_ms=args.elapsed_ms, actor_id=call.caller.user_id
        )
        Case.objects.bulk_create(
            Case(suite=suite, run_key=case.run_id, **case.model_dump(exclude={"run_id"}))
            for case in args.cases
        )
        Suite.objects.filter(pk__lte=suite.pk - _KEPT_SUITES).delete()
    announce()
    return SuiteAdded(suite_id=suite.key, url=suite.url)
