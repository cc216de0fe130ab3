"""Android: the adb link, output parsers, the screen model and each device's lane."""
