"""A run's reply as text. The server and the CLI share it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from agentweb.core import wording
from agentweb.core.wording import counted
from sessions_app.flows.model import Flow, asserts

Reply = dict[str, Any]

MARKS = {"passed": "✓", "failed": "✗", "undetermined": "?", "skipped": "-", "retried": "↻"}


def printable(lines: str) -> str:
    return wording.printable(lines, keeping="\n")


def validated(flow: Flow) -> Reply:
    plan: Reply = {"status": "done", **flow.plan()}
    script = {"status": "done", "source_name": flow.file, "task": flow.as_task(), "plan": plan}
    return (plan if flow.dialect == "json" else script) | (
        {"warning": " ".join(flow.notes)} if flow.notes else {}
    )


def progress_line(step: Reply) -> str:
    ending = f"{step['elapsed_ms']:.0f} ms" if "elapsed_ms" in step else step["state"]
    if step["state"] in ("skipped", "retried"):
        ending = f"{step['state']}: {step['detail']}".partition("\n")[0].removesuffix(": ")
    elif step.get("kind") in ("block", "handler") and step.get("detail"):
        ending = step["detail"].partition("\n")[0]
    indent = "  " * (step.get("depth", 0) + (step["part"] == "check"))
    return printable(f"{MARKS.get(step['state'], '·')} {indent}{step['statement']} ({ending})")


def plan_line(source: str, plan: Reply) -> str:
    return printable(
        f"✓ {source}: {counted(plan['step_count'], 'step')}, {counted(plan['verifier_count'], 'check')}"
    )


def run_lines(reply: Reply) -> list[str]:
    steps = [step for part in ("setup", "steps", "teardown") for step in reply.get(part, ())]
    lines = [line for step in steps for line in step.get("output", ())]
    if error := reply.get("error"):
        lines += [f"{error['code']}: {error['message']}", *_clues(reply), f"Hint: {error['remediation']}"]
    else:
        checks = [check for step in steps for check in step["verifiers"]]
        checks += [check for part in ("pre", "verifiers", "post") for check in reply[part]]
        checks_too = [step for step in steps if asserts(step["kind"], step["operation"])]
        done = (
            sum(each["verdict"] == "passed" for each in listed) for listed in (steps, checks + checks_too)
        )
        work = " and ".join(map(counted, done, ("step", "check")))
        others = Counter(each["verdict"] for each in (*steps, *checks) if each["verdict"] != "passed")
        work += "".join(f", {count} {state}" for state, count in others.items())
        how = f"Flaky: passed on attempt {len(reply['earlier_attempts']) + 1}" if reply["flaky"] else "Passed"
        lines.append(f"✓ {how} ({reply['elapsed_ms']:.0f} ms): {reply['label']}, {work}")
    for number, attempt in enumerate(reply.get("earlier_attempts", ()), 1):
        lines.append(f"Attempt {number}: {attempt['message'].partition(chr(10))[0]} {attempt['url']}")
    if reply.get("warning"):
        lines.append(f"Warning: {reply['warning']}")
    return [*map(printable, lines), *([f"See {reply['url']}"] if reply.get("url") else [])]


def _clues(reply: Reply) -> list[str]:
    lines = [f"! {line}" for crash in reply.get("crashes", ()) for line in crash["stack"]]
    lines += [
        f"Repair, not applied: {repair['selector']} is {repair['element']}; {repair['why']}"
        for repair in reply.get("repairs", ())
    ]
    if compared := reply.get("comparison"):
        where = f" at `{compared['statement']}`" if compared["statement"] else ""
        lines += [
            f"It left the last pass{where}. {compared['why']} {compared['url']}",
            *compared["screen_diff"],
        ]
    if link := (reply.get("failure") or {}).get("url"):
        lines.append(f"{'Failure' if reply['verdict'] == 'failed' else 'The step'}: {link}")
    return lines


def outcome_of(reply: Reply) -> str:
    """passed, flaky, failed, undetermined, invalid, or skipped."""
    if reply.get("skipped") or reply.get("invalid"):
        return "skipped" if reply.get("skipped") else "invalid"
    return "flaky" if reply.get("flaky") else str(reply.get("verdict", "undetermined"))


def variant_name(settings: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def build_line(build: Reply) -> str:
    version = " ".join(
        filter(None, [build["version_name"], build["version_code"] and f"({build['version_code']})"])
    )
    return f"{build['package']} {version} sha256:{build['build_hash']}"
