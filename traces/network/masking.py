"""Masks credentials in HTTP by their names, and a device's secrets wherever they are. It is pure."""

import json
import re
from contextlib import suppress
from urllib.parse import unquote_plus

from agentweb.core.caches import MB, cached
from agentweb.core.wording import MASK
from traces.masking import Masker
from traces.network.messages import Message, Messages

_PART = r"token|secret|passw|passphrase|passcode|credential|authorization|cookie|signature|assertion"
_WORD = (
    r"auth|authentication|bearer|jwt|pass|pwd?|pin|otp|totp|sid|j?session(?: ?id| ?key)?|phpsessid"
    r"|[cx]srf|cv[vc]2?|(?:api|access|private|subscription|app|client) ?key|(?:card|cc) ?(?:number|num|no)"
    r"|pan|(?:auth|security|verification|sms|oob) ?code|code ?verifier"
)
_SECRET_NAME = re.compile(rf"{_PART}|\b(?:{_WORD})\b")
# In a URL or a form. In JSON these are mostly harmless.
_SECRET_PARAMETERS = frozenset(["key", "code", "sig", "ticket"])
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+")
_PARAMETER = re.compile(r"""(?:^|(?<=[?&;#]))([\w.%\[\]+-]{1,200})=((?:[^&#\s"'<>]|(?<!=)'(?=\w))+)""")
_JWT = re.compile(r"(?<![\w-])eyJ[\w-]{5,}\.[\w-]{5,}(?:\.[\w-]*)*")
# The last string of a body that was cut has no end.
_JSON_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*+)(?:"(\s*:)?|\\?\Z)|[\[\]{},]|-?\d[\d.eE+-]*', re.DOTALL)
_JSON_START = re.compile(r'\{\s*"|\[\s*"')
# A part of a multipart form, an element of XML, and a field of an HTML form.
_NAMED_VALUES = [
    re.compile(
        r'\bname="([^"\r\n]{1,200})"[^\n]{0,500}\n(?:[^\r\n]{1,500}\r?\n){0,5}\r?\n((?:(?!\r?\n--).)+)',
        re.DOTALL,
    ),
    re.compile(r"<([\w:.-]{1,200})(?: [^<>]{0,500})?>(<!\[CDATA\[[^\]]*|[^<]*[^<\s][^<]*+)"),
    re.compile(r'\bname="([^"]{1,200})"[^<>]{0,200}? (?:value|content)="([^"]+)'),
]
# An argument in GraphQL, a property in JavaScript, and an attribute in XML. Not the end of a string in JSON.
_QUOTED_VALUES = [
    re.compile(rf"(?<![\w-])([\w-]{{1,200}}+)'? ?[:=] ?{quote}(?!\s*[,:}}\]])((?:[^{quote}\\\n]|\\.)++)")
    for quote in "\"'"
]
# A field in a list of names and values.
_NAME_AND_VALUE = re.compile(r'"(?:name|key)":\s*"([^"]{1,200})",\s*"value":\s*"((?:[^"\\]|\\.)++)')


@cached(MB, 1024, bytes_per_character=4)
def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(_HUMP.sub(" ", name).lower()))


def mask_text(text: str, masker: Masker) -> str:
    """A URL, a header's value, or a body of any format, whole or cut."""
    if _JSON_START.search(text):
        text = _mask_json(text, masker)
    named = _NAMED_VALUES if "<" in text or 'name="' in text else []
    for pattern in [*named, *_QUOTED_VALUES, _NAME_AND_VALUE] if '"' in text or "'" in text else named:
        text = pattern.sub(lambda found: _without_value(found, is_secret_name(found[1])), text)
    return masker.mask(_JWT.sub(MASK, _PARAMETER.sub(lambda found: _mask_parameter(found, masker), text)))


def _without_value(found: re.Match[str], is_secret: bool) -> str:
    return found.string[found.start() : found.start(2)] + MASK if is_secret else found[0]


def _mask_parameter(found: re.Match[str], masker: Masker) -> str:
    name, value = unquote_plus(found[1]), unquote_plus(found[2])
    # An encoded value may be a URL or some JSON, with a credential of its own.
    hides_one = value != found[2] and len(value) < len(found[2]) and mask_text(value, masker) != value
    return _without_value(found, is_secret_name(name) or name.lower() in _SECRET_PARAMETERS or hides_one)


def _is_cards_number(parent: str | None, name: str) -> bool:
    return name == "number" and "card" in (parent or "").lower()


def _mask_json(text: str, masker: Masker) -> str:
    """By its tokens, which keeps its layout. All that is nested under a secret name is masked."""
    depth, secret_from, names = 0, None, dict[int, str]()

    def mask(token: re.Match[str]) -> str:
        nonlocal depth, secret_from
        first = token[0][0]
        if first in "[{]},":
            depth += (first in "[{") - (first in "]}")
            if secret_from is not None and depth < secret_from + (first == ","):
                secret_from = None
        elif token[2]:
            names[depth] = name = token[1][:200]
            if secret_from is None and (is_secret_name(name) or _is_cards_number(names.get(depth - 1), name)):
                secret_from = depth
        elif secret_from is not None:
            return f'"{MASK}"'
        elif first == '"' and ("\\" in token[1] or "=" in token[1]):
            with suppress(ValueError):
                said = json.loads(f'"{token[1]}"', strict=False)
                if (masked := mask_text(said, masker)) != said:
                    return json.dumps(masked)
        return token[0]

    return _JSON_TOKEN.sub(mask, text)


def mask_message(message: Message, masker: Masker) -> Message:
    headers = [
        (name, MASK if _is_secret_header(name) else mask_text(value, masker))
        for name, value in message.headers
    ]
    return message.model_copy(update={"headers": headers, "body": mask_text(message.body, masker)})


def _is_secret_header(name: str) -> bool:
    lowered = name.lower()
    is_key = lowered.endswith("-key") and lowered != "idempotency-key"
    return (is_key or is_secret_name(name)) and not lowered.startswith("access-control-")


def mask_messages(messages: Messages, masker: Masker) -> Messages:
    response = messages.response and mask_message(messages.response, masker)
    return messages.model_copy(
        update={"request": mask_message(messages.request, masker), "response": response}
    )
