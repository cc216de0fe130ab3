from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "agentweb.accounts"

    def ready(self) -> None:
        from agentweb.accounts.access import hiding
        from agentweb.accounts.auditing import audit
        from agentweb.accounts.webhook import outbox
        from agentweb.core import signals
        from traces.failures.signals import failure_opened

        signals.command_finished.connect(audit.on_command)
        signals.acted.connect(audit.on_act)
        failure_opened.connect(outbox.on_failure_opened)
        hiding.filter_logs()
