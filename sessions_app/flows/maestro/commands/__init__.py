"""Maestro's commands, each as some commands of agentweb's table."""

from sessions_app.flows.maestro.commands import apps, checks, device, files, text, touches  # noqa: F401
