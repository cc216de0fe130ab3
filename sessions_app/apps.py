from django.apps import AppConfig
from django.db.backends.signals import connection_created

from agentweb.core.storable import make_tolerant


class SessionsAppConfig(AppConfig):
    name = "sessions_app"

    def ready(self) -> None:
        connection_created.connect(make_tolerant)
