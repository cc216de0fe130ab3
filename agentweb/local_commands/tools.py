"""Tools that need no server."""

from agentweb.cli.spec import Argument, option
from agentweb.local_commands import local

SPECS = {
    "ui parse": local(
        "Show a saved dump as a snapshot. It needs no server.",
        "parse:run",
        option("format", "--format -f", "str", "text or json. Without it, text."),
        option("full", "--full", "set", "List every node."),
        option("bounds", "--bounds", "set", "Add each element's bounds to the text."),
        arguments=[Argument(field="file", required=True, many=False, help="The XML file, or - for stdin.")],
    ),
    "evidence verify": local(
        "Recheck an exported copy of evidence. It needs no server.",
        "evidence:verify",
        option(
            "seal", "--seal", "str", "The seal that the capture printed. Only this shows it is the original."
        ),
        option("apk", "--apk", "list", "Require that it is of this build. Repeat it for splits."),
        option("picture", "--picture", "str", "Require that this PNG is its picture."),
        arguments=[
            Argument(field="file", required=True, many=False, help="The zip, or its unpacked folder.")
        ],
    ),
    "mirror install": local(
        "Download scrcpy's server, for a faster mirror, and check its SHA-256.",
        "mirror:install",
        option("url", "--url", "str", "Another place that has the same file, as an http, https or file URL."),
    ),
    "doctor": local(
        "Check adb, the devices, the SDK and agentweb's state, and say how to fix what is wrong.",
        "doctor:run",
        option("serial", "--device -d", "str", "Check what agentweb assumes of this device. It is harmless."),
        option(
            "save", "--save", "str", "With --device: save its raw outputs, without identifiers, as this zip."
        ),
    ),
    "completion": local(
        "Print the script that completes agentweb's commands in a shell.",
        "completion:script",
        arguments=[Argument(field="shell", required=True, many=False, help="bash, zsh or fish.")],
    ),
    "version": local("Print the version.", "main:version"),
}
