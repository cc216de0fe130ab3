"""Apps, intents, files, settings and emulators."""
