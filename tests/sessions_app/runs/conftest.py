import pytest

from devices.virtual import VirtualPhone


@pytest.fixture
def second_phone(rig):
    with VirtualPhone() as phone:
        serial = rig.adb.connect(phone.listen())
        rig.server.wait_for_device(serial)
        yield phone
        rig.adb.disconnect(serial)
    rig.server.wait_for_device(serial, None)
