"""`skills install`, `list` and `path`."""

from agentweb import __version__
from agentweb.cli import printing
from agentweb.cli.arguments import UsageError
from agentweb.cli.local import local, option
from agentweb.client.table import Fields
from agentweb.skill import installing
from agentweb.skill.installing import AGENTS, NAME, Target


@local(
    "skills install",
    option("--agent", "str", f"One of {', '.join(AGENTS)}. Default: claude."),
    option("--project", "set", "For the project in this folder, not for all of yours."),
    option("--dir", "str", "Into this folder of skills, in place of an agent's."),
    option("--copy", "set", "Copy it. That is the default, except from a checkout."),
    option("--symlink", "set", "Link to it, so that it follows each upgrade."),
    option("--force", "set", "Replace what is there, even if this command did not put it there."),
)
def install(fields: Fields) -> int:
    """Put the skill where a coding agent finds it."""
    for one, other in (("copy", "symlink"), ("dir", "project")):
        if one in fields and other in fields:
            raise UsageError(f"--{one} and --{other} do not go together.", "skills install")
    target = _target(fields)
    as_link = "symlink" in fields or (installing.links_by_default() and "copy" not in fields)
    installing.install(target.path, as_link=as_link, force="force" in fields)
    mode = "symlink" if as_link else "copy"
    result = {"status": "done", "skill": NAME, "agent": target.agent, "scope": target.scope, "mode": mode}
    result |= {"source": installing.origin(), "version": __version__, "path": str(target.path)}
    text = f"✓ Installed the skill ({mode}, v{__version__}) -> {target.path}"
    return printing.write_result(fields, result, text)


def _target(fields: Fields) -> Target:
    agent, scope = fields.get("agent", "claude").lower(), "project" if "project" in fields else "global"
    if agent not in AGENTS:
        raise UsageError(f"--agent takes {', '.join(AGENTS)}. For another, use --dir.", "skills install")
    if "dir" in fields:
        if not fields["dir"]:
            raise UsageError("--dir needs a folder.", "skills install")
        return Target(agent, "custom", installing.absolute(fields["dir"]) / NAME)
    return next(each for each in installing.known_targets() if (each.agent, each.scope) == (agent, scope))


@local("skills list")
def list_targets(fields: Fields) -> int:
    """Show where the skill is installed."""
    source, origin = installing.source(), installing.origin()
    targets, lines = [], [f"Source: {source} ({origin}, v{__version__})"]
    for agent, scope, path in installing.known_targets():
        entry = {"agent": agent, "scope": scope, "path": str(path), "state": installing.state_of(path)}
        if entry["state"] == "copy":
            entry["version"] = installing.version_of_copy(path)
        is_stale = entry.get("version", __version__) != __version__
        note = f"  (v{entry['version']}: install it again)" if is_stale else ""
        targets.append(entry)
        lines.append(f"{agent:<7} {scope:<8} {entry['state']:<10} {path}{note}")
    result = {"skill": NAME, "source": str(source), "origin": origin, "cli_version": __version__}
    return printing.write_result(fields, result | {"targets": targets}, "\n".join(lines))


@local("skills path")
def path(fields: Fields) -> int:
    """Print the folder of the skill that came with agentweb."""
    source = str(installing.source())
    result = {"path": source, "origin": installing.origin(), "version": __version__}
    return printing.write_result(fields, result, source)
