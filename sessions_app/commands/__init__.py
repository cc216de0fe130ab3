"""Importing these modules puts their commands in the table, in the order of the help."""

from importlib import import_module

for _name in "sessions looking pictures touches text strokes keys checks apps batch mirror watching".split():  # noqa: SIM905
    import_module(f"{__name__}.{_name}")
