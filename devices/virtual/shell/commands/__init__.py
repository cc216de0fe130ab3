"""The programs in /system/bin. Every module here is imported, which registers its commands."""

from importlib import import_module
from pkgutil import iter_modules

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
