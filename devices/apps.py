from django.apps import AppConfig

from agentweb.core.table import discover_commands


class DevicesConfig(AppConfig):
    name = "devices"

    def ready(self) -> None:
        discover_commands()
