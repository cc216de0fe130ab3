"""Looking after a server."""

from agentweb.cli.spec import Argument, option
from agentweb.local_commands import local

SPECS = {
    "backup": local(
        "Write the database and all stored files to one zip. The server may keep running.",
        "backups:backup",
        arguments=[
            Argument(field="file", required=True, many=False, help="A new file, a folder, or - for stdout.")
        ],
    ),
    "restore": local(
        "Load a backup into a stopped server that holds no data, whether it works alone or for a team.",
        "backups:restore",
        option(
            "check", "--check", "set", "Only check that the backup is whole, and that this release reads it."
        ),
        arguments=[Argument(field="file", required=True, many=False, help="The backup, or - for stdin.")],
    ),
    "ready": local("Exit with 0 if the server or worker of this home is ready to serve.", "readiness:run"),
}
