"""Importing these modules puts their commands in the table, in the order of the help."""

from importlib import import_module
from pkgutil import iter_modules

_FIRST = ["sessions", "health", "looking", "pictures", "touches", "text", "strokes", "keys", "checks", "apps"]

for _name in [*_FIRST, *(module.name for module in iter_modules(__path__))]:
    import_module(f"{__name__}.{_name}")
