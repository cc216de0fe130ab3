from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "agentweb.accounts"

    def ready(self) -> None:
        from agentweb.accounts import audit, hiding, webhooks
        from agentweb.core import auditing, dispatch
        from traces.failures.signals import failure_opened

        dispatch.observers.append(audit.on_command)
        auditing.step_listeners.append(audit.on_step)
        auditing.act_listeners.append(audit.on_act)
        failure_opened.connect(webhooks.on_failure_opened)
        hiding.filter_logs()
