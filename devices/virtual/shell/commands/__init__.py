"""The programs in /system/bin. Importing a module registers its commands."""

from . import activity, app_process, display, dumpsys, files, input, logcat, package, system, text

__all__ = [
    "activity",
    "app_process",
    "display",
    "dumpsys",
    "files",
    "input",
    "logcat",
    "package",
    "system",
    "text",
]
