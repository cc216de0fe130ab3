"""Text for a terminal or a model. The CLI uses it too, so it needs only the standard library."""

import json

# What stands in the place of a secret.
MASK = "***REDACTED***"
# It joins the parts of one emoji.
_JOINER = "\u200d"


def printable(text: str, keeping: str = "") -> str:
    """Control characters become escapes, so that an app can neither steer a terminal nor forge a line."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in keeping or c == _JOINER else json.dumps(c)[1:-1] for c in text
    )


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or f'{noun}s'}"


def size_text(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:.1f} MB" if size_bytes >= 100_000 else f"{size_bytes / 1e3:.1f} kB"


def one_line(text: object, limit: int = 400) -> str:
    """Printable, and cut at `limit` with an ellipsis."""
    line = str(text)
    return printable(line[:limit], keeping="\t") + "…" * (len(line) > limit)
