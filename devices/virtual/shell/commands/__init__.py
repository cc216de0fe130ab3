"""The programs in /system/bin. Importing a module registers its commands."""

from . import activity, automation, display, dumpsys, files, input, logcat, package, system, text

__all__ = [
    "activity",
    "automation",
    "display",
    "dumpsys",
    "files",
    "input",
    "logcat",
    "package",
    "system",
    "text",
]
