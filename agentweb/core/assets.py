"""Where `templates/` and `static/` are."""

from pathlib import Path

_package = Path(__file__).parent.parent
# A wheel has them inside the package; a checkout has them beside it.
ASSETS = _package if (_package / "templates").is_dir() else _package.parent
