"""`agentweb mcp`."""

import os
import sys

from agentweb.cli.arguments import UsageError
from agentweb.cli.local import local, option
from agentweb.client.table import Fields
from agentweb.core.errors import CommandError
from agentweb.mcp.tools import OPT_IN_GROUPS, groups_named


@local(
    "mcp",
    option("--tools", "list", f"More tools: {', '.join(OPT_IN_GROUPS)} or all, with commas."),
    option("--device -d", "str", "Use only this device. `free` takes any that nobody holds.", "serial"),
    option("--token-file", "str", "Read AGENTWEB_TOKEN from this file."),
)
def run(fields: Fields) -> int:
    """Serve MCP on standard input and output, for an agent's client to start."""
    try:
        groups = groups_named(fields.get("tools", ()))
    except CommandError as error:
        # Standard output is the protocol's, and a client shows only standard error.
        raise UsageError(f"{error.message} {error.remediation}", "mcp") from None
    if "token_file" in fields:
        try:
            with open(fields["token_file"], encoding="utf-8-sig") as file:  # noqa: PTH123 (pathlib is slow to import)
                os.environ["AGENTWEB_TOKEN"] = file.readline()
        except (OSError, ValueError) as fault:
            raise UsageError(
                f"--token-file cannot be read: {fault}. Run `agentweb setup` again.", "mcp"
            ) from None
    if sys.stdin.isatty():
        print("This is for an MCP client to start, as docs/agents.md shows. Ctrl-C ends it.", file=sys.stderr)
    from agentweb.mcp.over_stdio import serve

    serve(groups, fields.get("serial") or os.environ.get("ANDROID_SERIAL") or None)
