"""`.aea-trace.zip`: android-emu-agent's two members, with our additions under `agentweb`."""

SUFFIX = ".aea-trace.zip"
SCHEMA_VERSION = 1
# Of our additions. Raise it when an older release would misread them, and keep reading the older ones.
AGENTWEB_VERSION = 1

MANIFEST = "manifest.json"
EVENTS = "events.ndjson"
BUNDLES = "agentweb/bundles.json"
REQUESTS = "agentweb/requests.ndjson"
FILES = "agentweb/files/"

# A bundle's zip has these too. Its picture and its log are named after it.
BUNDLE_VERSION = 1
BUNDLE = "bundle.json"
SUMMARY = "summary.md"
STEPS = "steps.json"
TREE = "tree.xml"
PICTURE_END = ".png"
LOG_END = "_logcat.txt"
