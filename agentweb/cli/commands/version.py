from agentweb import __version__
from agentweb.cli import printing
from agentweb.cli.local import local
from agentweb.client.table import Fields


@local("version")
def version(fields: Fields) -> int:
    """Print the version."""
    return printing.write_result(fields, {"version": __version__}, f"agentweb v{__version__}")
