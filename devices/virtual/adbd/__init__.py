"""The device side of the adb wire protocol."""
