"""`agentweb mcp`."""

import os
import sys

from agentweb.cli.arguments import UsageError
from agentweb.cli.local import local, option
from agentweb.client.table import Fields
from agentweb.core.errors import CommandError
from agentweb.mcp.tools import OPT_IN_GROUPS, groups_named

# What a model may do only once its user has said so. `agentweb setup` takes them too.
GRANTS = (
    option("--folder", "list", "Also let the model read and write files in this folder.", "folders"),
    option("--admin", "set", "Let the model manage tokens, users, shared links and the server."),
)


def folders_in(fields: Fields, command: str) -> list[str]:
    folders = [each and os.path.realpath(os.path.expanduser(each)) for each in fields.get("folders", ())]  # noqa: PTH111
    if missing := [each for each in folders if not os.path.isdir(each)]:  # noqa: PTH112 (pathlib is slow to import)
        raise UsageError(f"--folder {missing[0]!r} is not a folder. Create it, or leave it out.", command)
    return folders


@local(
    "mcp",
    option("--tools", "list", f"More tools: {', '.join(OPT_IN_GROUPS)} or all, with commas."),
    option("--device -d", "str", "Use only this device. `free` takes any that nobody holds.", "serial"),
    option("--token-file", "str", "Read AGENTWEB_TOKEN from this file."),
    *GRANTS,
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
    from agentweb.mcp.over_stdio import Options, serve

    device = fields.get("serial") or os.environ.get("ANDROID_SERIAL") or None
    serve(groups, Options(device, folders_in(fields, "mcp"), "admin" in fields))
