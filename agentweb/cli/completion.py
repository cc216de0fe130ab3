"""Completion. Each shell's script only asks `agentweb __complete`, so none goes stale with an upgrade."""

import json
import os
import re
import shlex

from agentweb.cli import printing
from agentweb.cli.arguments import UsageError, options_of
from agentweb.cli.help import summary_of
from agentweb.cli.local import argument, local
from agentweb.client import connection
from agentweb.client.table import Fields, Spec, load_specs, next_words
from agentweb.core.errors import CommandError

# With no candidate, each shell falls back on file names.
_SCRIPTS = {
    "bash": r"""_agentweb() {
  local IFS=$'\n'
  COMPREPLY=($(agentweb __complete bash "${COMP_LINE:0:COMP_POINT}" 2>/dev/null))
}
complete -o default -F _agentweb agentweb
""",
    "zsh": r"""#compdef agentweb
_agentweb() {
  local -a found
  found=(${(f)"$(agentweb __complete zsh "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  if (( $#found )); then _describe -V agentweb found; else _files; fi
}
if [[ $funcstack[1] == _agentweb ]]; then
  _agentweb "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
  compdef _agentweb agentweb
fi
""",
    "fish": r"""function __agentweb_complete
    agentweb __complete fish (commandline -cp | string collect) 2>/dev/null | string match -r '.+'
    or __fish_complete_path (commandline -ct)
end
complete -c agentweb -f -a '(__agentweb_complete)'
""",
}
# The route that lists an option's values, the list in its reply, and the field of each entry.
_LISTED = {
    "--device": ("/devices", "devices", "serial"),
    "--session": ("/sessions", "sessions", "session_id"),
}
# bash puts a candidate on the line as it is, and a device chooses its own serial.
_PLAIN = re.compile(r"[\w.:@-]+", re.ASCII)


@local("completion", takes=argument("shell", "bash, zsh or fish."))
def script(fields: Fields) -> int:
    """Print the script that completes agentweb's commands in a shell."""
    shell = fields["shell"].lower().rpartition("/")[2]
    if shell not in _SCRIPTS:
        raise UsageError(f"SHELL is bash, zsh or fish, not {shell!r}.", "completion")
    printing.write_plain(
        json.dumps({"script": _SCRIPTS[shell]}) + "\n" if fields.get("json") else _SCRIPTS[shell]
    )
    return 0


def complete(shell: str = "bash", line: str = "") -> int:
    """Prints what may stand at the end of the line."""
    try:
        # The mark makes a word of the cursor's place, even after a space.
        *before, current = shlex.split(f"{line}\0")[1:]
    except ValueError:
        return 0
    current = current.removesuffix("\0")
    for word, meaning in _candidates(before, current, load_specs()).items():
        if word.startswith(current) and _PLAIN.fullmatch(word):
            printing.write_plain(_entry(shell, word, meaning.split(". ")[0].rstrip("."), current) + "\n")
    return 0


def _entry(shell: str, word: str, meaning: str, current: str) -> str:
    if shell == "bash":
        # To bash, a word begins after its last colon.
        return word[current.rfind(":") + 1 :]
    if shell == "zsh":
        return word.replace(":", r"\:") + (f":{meaning}" if meaning else "")
    return f"{word}\t{meaning}"


def _candidates(before: list[str], current: str, specs: dict[str, Spec]) -> dict[str, str]:
    before = before[1:] if before[:1] == ["help"] else before
    name = next((name for name in specs if before[: name.count(" ") + 1] == name.split()), None)
    if name is None:
        return {
            word: summary_of(" ".join([*before, word]), specs) for word in next_words(" ".join(before), specs)
        }
    if "--" in before:
        return {}
    options = [option for option in options_of(specs[name]) if option["help"]]
    if pending := next(
        (each for each in options if before[-1] in each["flags"] and each["kind"] != "set"), None
    ):
        return dict.fromkeys(_listed(pending["flags"][0]), "")
    if current.startswith("-"):
        return {option["flags"][0]: option["help"] for option in options} | {"--help": "Show its help."}
    return dict.fromkeys(_SCRIPTS, "") if before == ["completion"] else {}


def _listed(flag: str) -> list[str]:
    """The values of an option, from a running server. Completion never starts one."""
    if flag not in _LISTED:
        return []
    route, entries, field = _LISTED[flag]
    try:
        url = os.environ.get("AGENTWEB_URL")
        connected = connection.to_url(url) if url else connection.to_local_server()
        reply = connected.get(route, 5) if connected else {}
    except CommandError:
        return []
    return [entry[field] for entry in reply.get(entries, ())]
