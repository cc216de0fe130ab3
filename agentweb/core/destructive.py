"""The commands that are never offered for a typo, since an agent runs what a hint suggests."""

import re

# Each deletes or overwrites data, or takes something from somebody.
_VERBS = {
    *("reset", "clear", "clearstate", "uninstall", "reinstall", "remove", "delete", "gc", "restore"),
    *("revoke", "deactivate", "release"),
}


def is_destructive(name: str) -> bool:
    """By its last word, however it is spelt: `app reset`, app_reset, or a flow's `reset`."""
    return re.split("[ _]", name.lower())[-1] in _VERBS
