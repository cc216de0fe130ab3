"""Which device a caller means."""

from types import SimpleNamespace

import pytest

from agentweb.core.errors import CommandError
from devices import lookup


def test_several_devices_that_are_not_ready_are_named_when_any_state_would_do(monkeypatch):
    lost = [
        SimpleNamespace(serial=serial, address=serial, full_address=f"{serial}@lab", state="worker lost")
        for serial in ("one", "two")
    ]
    monkeypatch.setattr(lookup, "attached_devices", lambda **_: lost)

    with pytest.raises(CommandError) as refusal:
        lookup.choose_device(None, in_any_state=True)

    assert refusal.value.message == "2 devices are attached: one, two."
    assert refusal.value.context["serials"] == ["one", "two"]
