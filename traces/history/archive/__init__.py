"""`.aea-trace.zip`: android-emu-agent's two members, with our additions under `agentweb`."""

SUFFIX = ".aea-trace.zip"
SCHEMA_VERSION = 1
# Of our additions. Raise it when an older release would misread them, and keep reading the older ones.
AGENTWEB_VERSION = 1

MANIFEST = "manifest.json"
EVENTS = "events.ndjson"
BUNDLES = "agentweb/bundles.json"
FILES = "agentweb/files/"
