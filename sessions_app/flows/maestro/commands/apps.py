"""Starting and stopping apps, their permissions, and links."""

import re
from functools import partial

from sessions_app.flows import values
from sessions_app.flows.maestro import shapes
from sessions_app.flows.maestro.catalogue import Site, declare
from sessions_app.flows.maestro.context import Context
from sessions_app.flows.maestro.document import MisreadError, Node
from sessions_app.flows.maestro.shapes import FLAG, TEXT
from sessions_app.flows.model import Fields, Step

_STORAGE = ("READ_EXTERNAL_STORAGE", "WRITE_EXTERNAL_STORAGE")
_GROUPS = {
    "bluetooth": ("BLUETOOTH_CONNECT", "BLUETOOTH_SCAN"),
    "calendar": ("READ_CALENDAR", "WRITE_CALENDAR"),
    "camera": ("CAMERA",),
    "contacts": ("READ_CONTACTS", "WRITE_CONTACTS"),
    "location": ("ACCESS_COARSE_LOCATION", "ACCESS_FINE_LOCATION"),
    "medialibrary": (*_STORAGE, "READ_MEDIA_AUDIO", "READ_MEDIA_IMAGES", "READ_MEDIA_VIDEO"),
    "microphone": ("RECORD_AUDIO",),
    "notifications": ("POST_NOTIFICATIONS",),
    "phone": ("ANSWER_PHONE_CALLS", "CALL_PHONE"),
    "sms": ("READ_SMS", "RECEIVE_SMS", "SEND_SMS"),
    "storage": _STORAGE,
    # A flow for both platforms may name those of iOS.
    **dict.fromkeys(("faceid", "health", "homekit", "motion", "photos", "reminders", "siri"), ()),
    **dict.fromkeys(("speech", "usertracking"), ()),
}
_KNOWN = {f"android.permission.{name}" for names in _GROUPS.values() for name in names}
# On Android, Maestro revokes for every word but `allow`, those of iOS included.
_IS_ALLOWED = {"allow": True} | dict.fromkeys(("deny", "unset", "always", "inuse", "never", "limited"), False)
_BROWSERS = ("com.android.chrome", "org.mozilla.firefox")
_VIEW = "android.intent.action.VIEW"


def _permissions(node: Node) -> Fields:
    for name, place in node.keys.items():
        if name.lower() not in (*_GROUPS, "all") and "." not in name:
            raise MisreadError(place, shapes.not_one_of("a permission", name, [*_GROUPS, "all"]))
    fields: Fields = shapes.mapping(shapes.scalar(shapes.choice("a permission's state", _IS_ALLOWED)))(node)
    return {name if "." in name else name.lower(): state for name, state in fields.items()}


def _set_permissions(context: Context, package: str, given: Fields) -> None:
    """Those that the app does not ask for are passed over, and so are those that cannot be changed."""
    named = {
        permission if "." in permission else f"android.permission.{permission}": is_allowed
        for name, is_allowed in given.items()
        for permission in _GROUPS.get(name, [name])
    }
    for entry in context.run.ask("system permissions list", package=package)["permissions"]:
        name, source = entry["permission"], entry["source"]
        wanted = named.get(name, given.get("all"))
        # Before Android 10, a runtime permission is listed as one only after it has been changed.
        is_runtime = source == "runtime_permissions"
        may_be = source == "requested_permissions" and (name in given or name in _KNOWN)
        if wanted is None or wanted == bool(entry["granted"]) or not (is_runtime or may_be):
            continue
        # Only what was asked for by name, or must be denied, has to succeed.
        is_needed = name in given or (is_runtime and (name in named or not wanted))
        submit = context.run.ask if is_needed else context.run.glance
        submit(f"system permissions {'grant' if wanted else 'revoke'}", package=package, permission=name)


def _extra(node: Node) -> object:
    """Its type and its value. As in YAML, one in quotes is a string."""
    text, kind = str(node.value), "string"
    if node.is_plain and text.lower() in ("true", "false"):
        return ["bool", text.lower()]
    if node.is_plain and re.fullmatch(r"-?(0|[1-9][0-9]{0,17})", text):
        kind = "int" if -(2**31) <= int(text) < 2**31 else "long"
    elif node.is_plain and "." in text and values.NUMBER.fullmatch(text):
        kind = "double"
    return [kind, TEXT(node)]


def _own_app(site: Site, node: Node, given: Fields, step: Step) -> None:
    given.setdefault("appId", site.app)


@declare(
    "launchApp",
    {
        "appId": TEXT,
        "clearState": FLAG,
        "clearKeychain": FLAG,
        "stopApp": FLAG,
        "permissions": _permissions,
        "arguments": shapes.mapping(_extra),
    },
    kind="app",
    bare="appId",
    prepare=_own_app,
)
def launch_app(context: Context, given: Fields) -> None:
    package = given["appId"]
    if given.get("clearState"):
        context.run.ask("app reset", package=package, settle=False)
    _set_permissions(context, package, given.get("permissions", {"all": True}))
    if given.get("stopApp", True) and not given.get("clearState"):
        context.run.ask("app force-stop", package=package, settle=False)
    extras = [f"{key}:{kind}={value}" for key, (kind, value) in given.get("arguments", {}).items()]
    context.act("app launch", given, package=package, extras=extras or None)


def _end(command: str, context: Context, given: Fields) -> None:
    context.act(command, given, package=given["appId"])


for _name, _command in (("stopApp", "app force-stop"), ("killApp", "app kill"), ("clearState", "app reset")):
    declare(_name, {"appId": TEXT}, kind="app", bare="appId", prepare=_own_app)(partial(_end, _command))


@declare(
    "setPermissions",
    {"appId": TEXT, "permissions": _permissions},
    kind="app",
    needs=["permissions"],
    prepare=_own_app,
)
def set_permissions(context: Context, given: Fields) -> None:
    _set_permissions(context, given["appId"], given["permissions"])


@declare("clearKeychain", kind="app")
def clear_keychain(context: Context, given: Fields) -> str:
    return "Android has no keychain"


def _app_to_verify(site: Site, node: Node, given: Fields, step: Step) -> None:
    if given.get("autoVerify"):
        _own_app(site, node, given, step)


@declare(
    "openLink",
    {"link": shapes.scalar(values.link), "browser": FLAG, "autoVerify": FLAG},
    kind="app",
    bare="link",
    needs=["link"],
    prepare=_app_to_verify,
)
def open_link(context: Context, given: Fields) -> None:
    """Where Maestro would answer Android's question which app is to open it, the app is named."""
    link = given["link"].replace(" ", "%20")
    preferred = _BROWSERS if given.get("browser") else [given["appId"]] if given.get("autoVerify") else []
    takers = (
        package
        for package in preferred
        if context.run.ask("app resolve-intent", action=_VIEW, data_uri=link, package=package)["resolved"]
    )
    context.act("app deeplink", given, uri=link, package=next(takers, None))
