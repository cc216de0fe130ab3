"""Putting text into fields, and the clipboard."""

from typing import Annotated, Literal

from pydantic import Field

from agentweb.core.schema import Done, Flags, Positional, Typed, quoted, when_present
from agentweb.core.table import Where, command
from devices.control import clipboard
from devices.screen import Node
from sessions_app.session.calls import SessionCall, SessionInput
from sessions_app.ui import fields
from sessions_app.ui.actions import Acted, AimedInput, TargetedInput, action, finish, name_target

# Android passes text between processes in a buffer of 1 MB that all its calls share.
Text = Annotated[str, Field(max_length=100_000), Positional(), Typed()]
Secret = Annotated[
    bool,
    Field(description="Mask this text wherever it would be stored. A password field's is masked anyway."),
]
_SHOWN_CHARACTERS = 200


class Entered(Acted):
    text_result: Literal["exact", "changed", "unverifiable"]
    """`changed`: the app altered or cut it. `unverifiable`: a password, or emoji that a dump hides."""
    expected: Annotated[str | None, Typed()] = when_present("When changed: what the field should hold.")
    actual: Annotated[str | None, Typed()] = when_present("When changed: what it holds.")


def _report(verb: str, field: fields.Focused, wanted: str, outcome: fields.ReadBack) -> Entered:
    reply = Entered(
        did=f"{verb} {field.name} ({outcome.result})", text_result=outcome.result, points=field.touches
    )
    if outcome.result == "changed" and field.node.password:
        reply.warn(
            f"The app changed the password: it shows {len(outcome.value)} characters, not {len(wanted)}."
        )
    elif outcome.result == "changed":
        reply.expected, reply.actual = wanted, outcome.value
        expected, actual = (quoted(text[:_SHOWN_CHARACTERS]) for text in (wanted, outcome.value))
        reply.warn(f"The app changed the text: expected {expected}, the field holds {actual}.")
    elif outcome.result == "unverifiable":
        reply.warn(f"The text cannot be read back: {outcome.why}.")
    return reply


def _keep_if_secret(call: SessionCall, text: str, secret: bool, field: Node | None = None) -> None:
    """A secret is known before the app can echo it."""
    if secret or (field and field.password and text):
        call.keep_secret(text, into=field)


def _read_back(
    call: SessionCall, field: fields.Focused, wanted: str, secret: bool, *, is_pasted: bool = False
) -> fields.ReadBack:
    outcome = fields.read_back(call, field, wanted, is_pasted=is_pasted)
    # As a card's number is, once the app has put spaces in it.
    if secret and outcome.result == "changed" and not field.node.password:
        call.keep_secret(outcome.value)
    return outcome


def _replace(
    call: SessionCall, args: TargetedInput, text: str, verb: str, *, secret: bool = False
) -> Entered:
    def before_text(node: Node) -> None:
        _keep_if_secret(call, text, secret, node)
        if not (secret or node.password):
            call.secrets.release(node)

    _keep_if_secret(call, text, secret)
    field = fields.fill(call, args, args.ref, text, before_text)
    reply = _report(verb, field, text, _read_back(call, field, text, secret))
    if field.reached:
        name_target(reply, args.ref, field.reached)
    return finish(call, args, reply, field.before)


class SetTextInput(TargetedInput):
    text: Text
    """Any text. Put `--` before one that begins with a dash."""
    secret: Secret = False


@action("action set-text", "/actions/set_text")
def set_text(call: SessionCall, args: SetTextInput) -> Entered:
    """Replace a field's text, and read it back."""
    return _replace(call, args, args.text, "set the text of", secret=args.secret)


@action("action clear", "/actions/clear")
def clear(call: SessionCall, args: TargetedInput) -> Entered:
    """Empty a field."""
    return _replace(call, args, "", "cleared")


class TypeInput(AimedInput):
    text: Annotated[Text, Field(min_length=1)]
    """Any text. Put `--` before one that begins with a dash."""
    ref: Annotated[str | None, Flags("--into")] = None
    """The field to focus first. Without it, the one that has the focus."""
    secret: Secret = False


@action("action type", "/actions/type")
def type_text(call: SessionCall, args: TypeInput) -> Entered:
    """Add text at the end of a field, and read it back."""
    _keep_if_secret(call, args.text, args.secret)
    field = fields.focus(call, args, args.ref)
    held = call.secrets.held_by(field.node) if field.node.password else ""
    _keep_if_secret(call, args.text, args.secret, field.node)
    if held:
        call.keep_secret(held + args.text, into=field.node)
    wanted = field.node.value + args.text
    loan = clipboard.Loan()
    if fields.append(call, field, args.text):
        outcome = _read_back(call, field, wanted, args.secret)
    else:
        with clipboard.borrowed(call, args.text) as loan:
            fields.paste_at_end(call, field.node)
            outcome = _read_back(call, field, wanted, args.secret, is_pasted=True)
    reply = _report("typed into", field, wanted, outcome)
    reply.warn(loan.warning)
    if args.ref and field.reached:
        name_target(reply, args.ref, field.reached)
    return finish(call, args, reply, field.before)


class Clipboard(Done):
    text_: Annotated[str | None, Typed()] = Field(
        serialization_alias="text", description="Null when it holds no text."
    )

    def lines(self) -> list[str]:
        return [self.text_ or ""]

    def headline(self) -> str:
        return "read the clipboard"


@command("action clipboard get", "/actions/clipboard/get", where=Where.LANE)
def get_clipboard(call: SessionCall, args: SessionInput) -> Clipboard:
    """Print the clipboard's text."""
    return Clipboard(text_=clipboard.read(call))


class ClipboardInput(SessionInput):
    text: Text
    """Any text."""
    secret: Secret = False


@command("action clipboard set", "/actions/clipboard/set", where=Where.LANE, changes_device=True)
def set_clipboard(call: SessionCall, args: ClipboardInput) -> Acted:
    """Put text on the clipboard, and read it back."""
    if args.secret:
        call.keep_secret(args.text)
    else:
        call.secrets.add_copied(args.text)
    clipboard.write(call, args.text)
    return Acted(did="set the clipboard").end(call)
