"""The services behind the phone's switches, such as the shade, Doze, night mode and location."""

from ...system.processes import SHELL_UID
from ..call import Call, Failure, Unsupported, command
from .intents import java_failure

_NIGHT_MODES = {"auto": "0", "no": "1", "yes": "2"}
_PROVIDERS = ("network", "fused", "gps")


def _unknown(call: Call) -> Unsupported:
    return Unsupported(f"Unknown command: {''.join(call.args[:1])}", 255)


@command("cmd statusbar")
def status_bar(call: Call) -> None:
    panels = {"expand-notifications": "notifications", "expand-settings": "quick_settings", "collapse": None}
    if len(call.args) != 1 or call.args[0] not in panels:
        raise _unknown(call)
    with call.android.changing():
        call.android.shade = panels[call.args[0]] if call.android.screen_on else None


@command("dumpsys deviceidle", "cmd deviceidle")
def device_idle(call: Call) -> None:
    android = call.android
    match call.args:
        case ["force-idle"] | ["force-idle", "deep"] if not android.deep_idle_enabled:
            call.print("Unable to go deep idle; not enabled")
        case ["enabled", "deep"]:
            call.print(str(int(android.deep_idle_enabled)))
        case ["enable" | "disable" as verb, "deep"]:
            if android.deep_idle_enabled != (verb == "enable"):
                android.deep_idle_enabled = verb == "enable"
                call.print(f"Deep idle mode {verb}d")
        case ["force-idle"] | ["force-idle", "deep"]:
            android.forced_idle = True
            call.print("Now forced in to deep idle mode")
        case ["unforce"]:
            android.forced_idle = False
            call.print("Light state: ACTIVE, deep state: ACTIVE")
        case ["get", "deep"]:
            call.print("IDLE" if android.forced_idle else "ACTIVE")
        case ["get", "force"]:
            call.print(str(android.forced_idle).lower())
        case _:
            raise _unknown(call)


@command("cmd uimode night")
def night_mode(call: Call) -> None:
    secure = call.android.settings["secure"]
    if call.args and call.args[0] not in _NIGHT_MODES:
        raise Failure(
            "Error: mode must be 'yes', 'no', or 'auto', or 'custom_schedule', or 'custom_bedtime'", 255
        )
    if call.args:
        with call.android.changing():
            secure["ui_night_mode"] = _NIGHT_MODES[call.args[0]]
    names = {number: name for name, number in _NIGHT_MODES.items()}
    call.print(f"Night mode: {names.get(secure.get('ui_night_mode', '1'), 'unknown')}")


@command("cmd locale")
def app_locales(call: Call) -> None:
    match call.args:
        case ["set-app-locales" | "get-app-locales", name, *_] if name not in call.android.packages:
            call.print(f"Unknown package {name} for userId 0")
        case ["get-app-locales", name]:
            call.print(f"Locales for {name} for user 0 are [{','.join(call.android.packages[name].locales)}]")
        case ["set-app-locales", name, *options] if options[:1] in ([], ["--locales"]):
            tags = filter(None, "".join(options[1:2]).split(","))
            with call.android.changing():
                call.android.packages[name].locales = tuple(map(_language_tag, tags))
        case _:
            raise _unknown(call)


def _language_tag(text: str) -> str:
    """As Java's `Locale` gives it back: zh-Hant-TW in that case, and `und` for what it cannot read."""
    language, *rest = text.lower().split("-")
    if not (language.isalpha() and 2 <= len(language) <= 8):
        return "und"
    return "-".join([language, *({2: part.upper(), 4: part.title()}.get(len(part), part) for part in rest)])


@command("cmd connectivity airplane-mode")
def airplane_mode(call: Call) -> None:
    android = call.android
    match call.args:
        case []:
            call.print("enabled" if android.is_on("airplane_mode_on") else "disabled")
        case ["enable" | "disable" as state]:
            with android.changing():
                android.turn("airplane_mode_on", state == "enable")
                # 3 is Wi-Fi that airplane mode turned off, and will turn on again.
                settings = android.settings["global"]
                change = {"1": "3"} if state == "enable" else {"3": "1", "2": "1"}
                settings["wifi_on"] = change.get(wifi := settings.get("wifi_on", "0"), wifi)
        case _:
            raise _unknown(call)


@command("cmd location")
def location(call: Call) -> None:
    secure = call.android.settings["secure"]
    match call.args:
        case ["is-location-enabled"]:
            call.print(str(secure.get("location_mode") != "0").lower())
        case ["set-location-enabled", "true" | "false" as state]:
            secure["location_mode"] = "3" if state == "true" else "0"
        case ["providers", verb, provider, *rest]:
            _test_provider(call, verb, provider, rest)
        case _:
            raise _unknown(call)


def _test_provider(call: Call, verb: str, provider: str, rest: list[str]) -> None:
    providers = call.android.test_providers
    if call.android.app_ops.get((call.uid, "MOCK_LOCATION")) != "allow":
        who = f"{'com.android.shell' if call.uid == SHELL_UID else 'android'} from uid {call.uid}"
        raise java_failure("providers", f"SecurityException: {who} not allowed to perform MOCK_LOCATION")
    if verb.startswith("set-") and provider not in providers:
        raise java_failure(
            "providers", f"IllegalArgumentException: {provider} provider is not a test provider"
        )
    match verb, rest:
        case "add-test-provider", []:
            providers[provider] = None
        case "remove-test-provider", []:
            providers.pop(provider, None)
        case "set-test-provider-enabled", ["true" | "false"]:
            pass
        case "set-test-provider-location", ["--location", place, *_]:
            latitude, longitude = map(float, place.split(","))
            providers[provider] = latitude, longitude
        case _:
            raise _unknown(call)


@command("dumpsys location")
def location_report(call: Call) -> None:
    call.print("Location Manager State:", "  Location Providers:")
    for name in _PROVIDERS:
        mocked, place = name in call.android.test_providers, call.android.test_providers.get(name)
        fix = f"Location[{name} {place[0]:.6f},{place[1]:.6f} hAcc=5.0 et=+1h2m3s mock]" if place else "null"
        call.print(f"    {name} provider{' [mock]' * mocked}:", f"      last location={fix}")
        call.print("      enabled=true", *[f"      last mock location={fix}"] * mocked)


@command("appops set", "cmd appops set")
def set_app_op(call: Call) -> None:
    match call.args:
        case [who, operation, "allow" | "ignore" | "deny" | "default" as mode]:
            package = call.android.packages.get(who)
            if not (package or who.isdecimal() or who == "com.android.shell"):
                raise Failure(f"Error: No UID for {who} in user 0", 255)
            uid = package.uid if package else int(who) if who.isdecimal() else SHELL_UID
            call.android.app_ops[uid, operation.removeprefix("android:").upper()] = mode
        case _:
            raise _unknown(call)
