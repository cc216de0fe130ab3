"""The Android SDK's emulators on this worker's machine. The CLI imports `sdk`, so this stays empty."""
