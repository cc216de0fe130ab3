"""The ways in for a coding agent: MCP and the skill."""

from agentweb.cli.spec import option
from agentweb.local_commands import local
from agentweb.mcp.tools import OPT_IN_GROUPS
from agentweb.skill.installing import AGENTS

SPECS = {
    "mcp": local(
        "Serve MCP on standard input and output, for an agent's client to start.",
        "mcp:run",
        option("tools", "--tools", "list", f"More tools: {', '.join(OPT_IN_GROUPS)} or all, with commas."),
        option("serial", "--device -d", "str", "Use only this device. `free` takes any that nobody holds."),
    ),
    "skills install": local(
        "Put the skill where a coding agent finds it.",
        "skills:install",
        option("agent", "--agent", "str", f"One of {', '.join(AGENTS)}. Default: claude."),
        option("project", "--project", "set", "For the project in this folder, not for all of yours."),
        option("dir", "--dir", "str", "Into this folder of skills, in place of an agent's."),
        option("copy", "--copy", "set", "Copy it. That is the default, except from a checkout."),
        option("symlink", "--symlink", "set", "Link to it, so that it follows each upgrade."),
        option(
            "force", "--force", "set", "Replace what is there, even if this command did not put it there."
        ),
    ),
    "skills list": local("Show where the skill is installed.", "skills:list_targets"),
    "skills path": local("Print the folder of the skill that came with agentweb.", "skills:path"),
}
