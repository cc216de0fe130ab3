"""`ps -A`."""

import re

_AUTOMATION_CLIENT = re.compile(r"uiautomator|appium|maestro|app_process|\.test$", re.IGNORECASE)


def parse_processes(text: str) -> dict[int, str]:
    """Each process's name, by pid."""
    rows = (line.split() for line in text.splitlines())
    return {int(row[1]): row[-1] for row in rows if len(row) > 2 and row[1].isdecimal() and len(row[1]) < 10}


def pids_of(package: str, text: str) -> set[int]:
    """An app's main process and its `package:name` ones."""
    return {pid for pid, name in parse_processes(text).items() if name.partition(":")[0] == package}


def automation_clients(text: str) -> list[str]:
    """The processes that may be holding UiAutomation. Android does not say which one is."""
    processes = parse_processes(text).items()
    return [f"{name} (pid {pid})" for pid, name in processes if _AUTOMATION_CLIENT.search(name)]
