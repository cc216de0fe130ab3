"""`task repair`."""

import codecs
import os
import sys
from pathlib import Path

from agentweb.cli import printing
from agentweb.cli.commands import flows
from agentweb.cli.commands.flows import Loaded, Reply
from agentweb.cli.local import argument, local
from agentweb.client.table import Fields
from agentweb.core.wording import counted
from sessions_app.flows import reports
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.model import Flow
from sessions_app.flows.patches import Texts, patch_of, with_repair


@local(
    "task repair",
    *flows.WHERE_TO_RUN,
    *(each for each in flows.RUNNING if each["field"] in ("env", "secrets", "timeout")),
    takes=argument("path", "A flow whose selectors no longer match."),
)
def repair(fields: Fields) -> int:
    """Run a flow past its broken selectors, and print a patch to review. It changes no file and no check."""
    loaded, request = flows.load_for_one_run(fields, "task repair")
    reply, exit_code = flows.send(loaded, request | {"repair": True})
    reply["patch"] = _patch(loaded, reply.get("mended", []))
    if fields.get("json"):
        return printing.write_result(fields, reply, "", exit_code)
    printing.write_plain(reply["patch"])
    sys.stderr.write("".join(f"{reports.printable(line)}\n" for line in _account(reply)))
    return exit_code


def _patch(loaded: Loaded, mended: list[Reply]) -> str:
    name = loaded.flow.file
    texts = originals = {**loaded.includes, name: loaded.text}

    def compiled(edited: Texts) -> Flow:
        return compile_flow(name, edited[name], loaded.variables, edited)

    # From the end, so that no edit moves a place that is still to come.
    for each in sorted(mended, key=lambda each: (each["line"], each["column"]), reverse=True):
        edited = with_repair(texts, each, compiled)
        each["in_patch"], texts = edited is not None, edited or texts
    patches = []
    for file in (file for file in sorted(texts) if texts[file] != originals[file]):
        mark = "\ufeff" * Path(file).read_bytes().startswith(codecs.BOM_UTF8)
        patches.append(
            patch_of(Path(os.path.relpath(file)).as_posix(), mark + originals[file], mark + texts[file])
        )
    return "".join(patches)


def _account(reply: Reply) -> list[str]:
    mended = reply.get("mended", [])
    lines = [
        f"{each['source']}:{each['line']}: {each['selector']} is {each['element']}; {each['why']}."
        + ("" if each["in_patch"] else " It is not in the patch: edit that statement by hand.")
        for each in mended
    ]
    repairs = counted(len(mended), "repair")
    if not mended:
        ending = (
            "Nothing needs a repair." if reply.get("passed") else "Nothing can be repaired with confidence."
        )
        return [*reports.run_lines(reply), ending]
    if (reply.get("failure") or {}).get("operation") == "unrepaired":
        return [
            *lines,
            f"With {repairs}, the rest of the flow held. Review the patch, apply it, and run it again.",
        ]
    return [*lines, *reports.run_lines(reply), f"With {repairs} it still did not pass, so doubt the patch."]
