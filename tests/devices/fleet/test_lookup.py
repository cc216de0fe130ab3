"""Which device a caller means."""

from devices.virtual import VirtualPhone


def test_several_devices_that_are_not_ready_are_named_when_any_state_would_do(rig, server, phone):
    with VirtualPhone() as other:
        serial = rig.adb.connect(other.listen())
        phone.faults.unauthorized = other.faults.unauthorized = True
        try:
            one, two = sorted([rig.serial, serial])
            for each in (one, two):
                server.wait_for_device(each, "unauthorized")

            refusal = server.call("device release").error

            assert refusal["message"] == f"2 devices are attached: {one}, {two}."
            assert refusal["context"]["serials"] == [one, two]
        finally:
            rig.adb.disconnect(serial)
            server.wait_for_device(serial, None)
