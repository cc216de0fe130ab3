"""The programs in /system/bin. Importing a module registers its commands."""

from . import app_process, display, dumpsys, files, input, system, text

__all__ = ["app_process", "display", "dumpsys", "files", "input", "system", "text"]
