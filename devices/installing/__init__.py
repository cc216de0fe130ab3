"""From the files that a caller gives to an app that is confirmed to be on the device."""
