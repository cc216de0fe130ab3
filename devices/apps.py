from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class DevicesConfig(AppConfig):
    name = "devices"

    def ready(self) -> None:
        # Fills the command table from the `commands` module of every app.
        autodiscover_modules("commands")
