"""The errors in a page's console."""

import time
from typing import Any, NamedTuple

_LOGGED_CHARACTERS = 4000


class ConsoleError(NamedTuple):
    # Milliseconds since 1970, by the device's clock.
    at: float
    text: str
    # The script's address and line. A query may hold a token, and is left out.
    place: str

    def as_logcat(self) -> list[str]:
        moment = f"{time.strftime('%m-%d %H:%M:%S', time.localtime(self.at / 1000))}.{int(self.at % 1000):03}"
        first, *rest = self.text[:_LOGGED_CHARACTERS].splitlines() or [""]
        lines = [f"{first} ({self.place})" if self.place else first, *rest]
        return [f"{moment}     0     0 E WebViewConsole: {line}" for line in lines]


def error_in(method: str, params: dict[str, Any]) -> ConsoleError | None:
    """From a DevTools event: `console.error`, an uncaught exception, or a failure that the browser logs."""
    if method == "Runtime.consoleAPICalled" and params["type"] in ("error", "assert"):
        source: dict[str, Any] = next(iter(params.get("stackTrace", {}).get("callFrames", ())), {})
        return ConsoleError(params["timestamp"], " ".join(map(_words, params["args"])), _place(source))
    if method == "Runtime.exceptionThrown":
        details = params["exceptionDetails"]
        text = f"{details['text']} {_words(details.get('exception', {}))}".strip()
        return ConsoleError(params["timestamp"], text, _place(details))
    if method == "Log.entryAdded" and (entry := params["entry"])["level"] == "error":
        return ConsoleError(entry["timestamp"], entry["text"], _place(entry))
    return None


def _words(value: dict[str, Any]) -> str:
    return str(value.get("description", value.get("value", "")))


def _place(source: dict[str, Any]) -> str:
    address = str(source.get("url", "")).partition("?")[0].partition("#")[0][:200]
    return f"{address}:{source['lineNumber'] + 1}" if address and "lineNumber" in source else address
