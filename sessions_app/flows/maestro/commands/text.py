"""Typing, keys, and Maestro's own clipboard, which is not the device's."""

from functools import partial

from sessions_app.flows.maestro import elements, shapes
from sessions_app.flows.maestro.catalogue import Site, declare
from sessions_app.flows.maestro.context import Context
from sessions_app.flows.maestro.document import Node
from sessions_app.flows.maestro.shapes import TEXT, number
from sessions_app.flows.model import Fields, Place, Step, UnmetError

_KEYS = {
    **{name: name.lower() for name in ("Enter", "Backspace", "Back", "Home", "Power", "Tab", "Escape")},
    **{f"Volume {way}": f"volume_{way.lower()}" for way in ("Up", "Down")},
    **{f"Remote Dpad {way}": way.lower() for way in ("Up", "Down", "Left", "Right", "Center")},
    "Lock": "276",
    "Remote Media Play Pause": "media_play_pause",
    "Remote Media Stop": "86",
    "Remote Media Next": "media_next",
    "Remote Media Previous": "media_previous",
    "Remote Media Rewind": "89",
    "Remote Media Fast Forward": "90",
    "Remote System Navigation Up": "280",
    "Remote System Navigation Down": "281",
    "Remote Button A": "96",
    "Remote Button B": "97",
    "Remote Menu": "menu",
    "TV Input": "178",
    **{f"TV Input HDMI {port}": str(242 + port) for port in (1, 2, 3)},
}
_RANDOM = {
    "Text": "faker.text().text({length})",
    "Number": "String(faker.number().numberBetween(1, 10)) + faker.number().digits({length} - 1)",
    "Email": "faker.internet().emailAddress()",
    "PersonName": "faker.name().fullName()",
    "CityName": "faker.address().cityName()",
    "CountryName": "faker.address().country()",
    "ColorName": "faker.color().name()",
}


def _note_ignored(site: Site, node: Node, given: Fields, step: Step) -> None:
    for key in sorted(given.keys() - {"text", *shapes.COMMON}):
        note = f"inputText ignores {key}, as in Maestro: it types into the field that has the focus."
        site.compilation.flow.notes.append(f"{node.keys[key]}: {note}")


@declare(
    "inputText",
    elements.FIELDS | {"text": TEXT},
    bare="text",
    needs=["text"],
    prepare=_note_ignored,
    is_private=True,
)
def input_text(context: Context, given: Fields) -> None:
    if given["text"]:
        context.act("action type", given, text=given["text"])


def _input_random(name: str, context: Context, given: Fields) -> None:
    source = _RANDOM[name].format(length=given.get("length", 8))
    input_text(context, {"text": context.evaluate(source, Place(f"inputRandom{name}", 1))})


for _name, _source in _RANDOM.items():
    _fields = {"length": number(1, 10_000)} if "{length}" in _source else {}
    declare(f"inputRandom{_name}", _fields, bare="".join(_fields))(partial(_input_random, _name))


@declare("eraseText", {"charactersToErase": number(0, 1000)}, bare="charactersToErase")
def erase_text(context: Context, given: Fields) -> None:
    if count := given.get("charactersToErase", 50):
        context.act("action key", given, key="backspace", count=count)


@declare("pressKey", {"key": shapes.scalar(shapes.choice("a key", _KEYS))}, bare="key", needs=["key"])
def press_key(context: Context, given: Fields) -> None:
    context.act("action key", given, key=given["key"])


@declare("back")
def back(context: Context, given: Fields) -> None:
    context.act("action back", given)


@declare("hideKeyboard")
def hide_keyboard(context: Context, given: Fields) -> None:
    context.act("action keyboard dismiss", given)


@declare(
    "copyTextFrom",
    elements.FIELDS,
    bare="text",
    prepare=lambda site, node, given, step: elements.check_terms(node, given),
)
def copy_text_from(context: Context, given: Fields) -> None:
    found = context.attributes_of(given, given)
    context.copied_text = found.get("text") or found.get("hint") or found.get("content-desc", "")


@declare("setClipboard", {"text": TEXT}, bare="text", needs=["text"], is_private=True)
def set_clipboard(context: Context, given: Fields) -> None:
    context.copied_text = given["text"]


@declare("pasteText")
def paste_text(context: Context, given: Fields) -> None:
    if context.copied_text is None:
        raise UnmetError("There is nothing to paste: no copyTextFrom or setClipboard has run.")
    input_text(context, {"text": context.copied_text})
