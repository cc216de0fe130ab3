"""What the conditions and the `read` statements of an .aea script do during a run."""

from collections.abc import Callable

from agentweb.core.errors import Code, CommandError
from sessions_app.flows import table
from sessions_app.flows.compilation import Rebuild
from sessions_app.flows.model import Condition, Running, UnmetError

_SETTLES_MS = 3000
# To a check, 0 means its default of 10 s.
_ONE_LOOK_MS = 1


def condition(rebuild: Rebuild, *, wanted: bool) -> Condition:
    """Without a timeout of its own it looks once, when the screen has come to rest after the last step."""

    def holds(run: Running) -> bool:
        command, fields = rebuild(run)
        if "timeout_ms" not in fields and not command.endswith(" idle"):
            run.holds("wait idle", timeout_ms=_SETTLES_MS)
            if "--timeout-ms" in table.flags_of(command):
                fields = fields | {"timeout_ms": _ONE_LOOK_MS}
        return run.holds(command, **fields) is wanted

    return holds


def reading(
    rebuild: Rebuild, key: str, attribute: str, part: Callable[[str], str] | None, *, is_secret: bool
) -> Callable[[Running], str]:
    """`rebuild` gives the wait for its element."""

    def read(run: Running) -> str:
        command, fields = rebuild(run)
        run.ask(command, **fields)
        found = run.ask("ui get", ref=fields["ref"], attribute=attribute or None)
        value = _text_of(found["attributes"]) if not attribute else found.get("value")
        text = str(value).lower() if isinstance(value, bool) else str(value or "")
        text = part(text) if part else text
        if not text:
            raise UnmetError(f"{found['description']} has {'no such' if part else 'no'} text to read.")
        if is_secret:
            run.keep_secret(text)
        run.values[key] = text
        return "read a secret" if is_secret else f"read {text[:200]}"

    return read


def _text_of(attributes: dict[str, object]) -> object:
    if attributes.get("password"):
        message = "A password field does not show its text."
        raise CommandError(Code.SCREEN_UNREADABLE, message, "Give the password with --secret.")
    if not attributes["editable"]:
        return attributes["text"] or attributes.get("content-desc")
    # Android gives an empty field's hint as its text.
    is_empty = attributes.get("showing-hint", attributes["text"] == attributes.get("hint"))
    return "" if is_empty else attributes["text"]
