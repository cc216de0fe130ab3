"""Puts a test's step between two of the server's calls, which a delay would do only on a quick machine."""


def on_call(monkeypatch, phone, name, step):
    """Runs `step` each time such a call has arrived, before its effect. `name` is as for `faults.slow`."""
    delay_for = phone.android.delay_for

    def after_the_step(call):
        if f"{call} ".startswith(f"{name} "):
            step()
        return delay_for(call)

    monkeypatch.setattr(phone.android, "delay_for", after_the_step)
