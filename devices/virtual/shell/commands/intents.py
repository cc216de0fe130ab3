"""Intents as `am` and `pm` take them on the command line."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ...system.activities import CATEGORY_LAUNCHER, LAUNCHER, MAIN, IntentFilter
from ...system.android import Android
from ...system.packages import Package
from ..call import Failure, Unsupported

VIEW, CATEGORY_HOME = "android.intent.action.VIEW", "android.intent.category.HOME"
CLEAR_TOP, RESET_TASK_IF_NEEDED = 0x4000000, 0x200000
_FLAGS = {"--activity-clear-top": CLEAR_TOP, "--activity-reset-task-if-needed": RESET_TASK_IF_NEEDED}
_FIELDS = {"-a": "action", "-d": "data", "-p": "package", "-n": "component"}
# Options that take a value, and change nothing here.
_IGNORED = ("--user", "-t")
_EXTRAS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("-e", "--es", "--eu"), str),
    **dict.fromkeys(("--ef", "--ed"), float),
    "--ez": lambda text: (
        text.lower() in ("true", "t") or (text.lower() not in ("false", "f") and int(text) != 0)
    ),
    # `Integer.decode` takes a leading 0 for octal.
    "--ei": lambda text: int(
        text, 8 if text.lstrip("-")[:2].isdecimal() and text.lstrip("-")[0] == "0" else 0
    ),
    "--el": int,
}


def java_failure(verb: str, exception: str, kind: type[Failure] = Failure) -> Failure:
    return kind(f"\nException occurred while executing '{verb}':\njava.lang.{exception}", 255)


def _decode_flags(verb: str, text: str) -> int:
    try:
        return int(text, 0)
    except ValueError:
        raise java_failure(verb, f'NumberFormatException: For input string: "{text}"') from None


@dataclass
class Intent:
    action: str = ""
    data: str = ""
    package: str = ""
    component: str = ""
    categories: list[str] = field(default_factory=list)
    flags: int = 0
    extras: dict[str, object] = field(default_factory=dict)
    switches: set[str] = field(default_factory=set)  # the command's own

    @classmethod
    def parse(cls, verb: str, args: list[str], switches: Iterable[str]) -> "Intent":
        intent, rest = cls(), args[::-1]
        try:
            while rest:
                intent._take(verb, rest, switches)
        except IndexError:
            raise java_failure(
                verb, f'IllegalArgumentException: Argument expected after "{args[-1]}"'
            ) from None
        if intent.component and "/" not in intent.component:
            raise java_failure(verb, f"IllegalArgumentException: Bad component name: {intent.component}")
        if not (intent.action or intent.data or intent.package or intent.component or intent.categories):
            raise java_failure(verb, "IllegalArgumentException: No intent supplied")
        return intent

    def _take(self, verb: str, rest: list[str], switches: Iterable[str]) -> None:
        word = rest.pop()
        if word in _FIELDS:
            setattr(self, _FIELDS[word], rest.pop())
        elif word == "-c":
            self.categories.append(rest.pop())
        elif word == "-f":
            self.flags = _decode_flags(verb, rest.pop())
        elif word in _FLAGS:
            self.flags |= _FLAGS[word]
        elif word in _EXTRAS:
            key, text = rest.pop(), rest.pop()
            try:
                self.extras[key] = _EXTRAS[word](text)
            except ValueError:
                raise java_failure(verb, f'NumberFormatException: For input string: "{text}"') from None
        elif word in _IGNORED:
            rest.pop()
        elif word in switches or word.startswith("--activity-"):
            self.switches.add(word)
        elif word.startswith("-"):
            raise java_failure(verb, f"IllegalArgumentException: Unknown option: {word}", Unsupported)
        elif ":" in word:
            self.action, self.data = self.action or VIEW, word
        else:
            setattr(self, "component" if "/" in word else "package", word)
            self.categories = self.categories or ([] if self.action else [CATEGORY_LAUNCHER])
            self.action = self.action or MAIN

    @property
    def named_class(self) -> tuple[str, str]:
        package, _, name = self.component.partition("/")
        return package, package + name if name.startswith(".") else name

    @property
    def filter(self) -> IntentFilter:
        return IntentFilter(self.action, frozenset(self.categories), self.data)

    def resolve(self, android: Android) -> tuple[Package, str] | None:
        if self.component:
            package_name, class_name = self.named_class
            package = android.packages.get(package_name)
            return (package, class_name) if package and class_name in package.activities else None
        for package in android.packages.values():
            if self.package in ("", package.name) and (handler := self._handler_in(package)):
                return package, handler
        return None

    def _handler_in(self, package: Package) -> str | None:
        if self.data:
            links = package.links.items() if self.action in ("", VIEW) else ()
            return next((name for prefix, name in links if self.data.startswith(prefix)), None)
        if CATEGORY_HOME in self.categories:
            return next(iter(package.activities)) if package.name == LAUNCHER else None
        if self.action in ("", MAIN):
            return package.launcher_activity
        return package.actions.get(self.action)

    def __str__(self) -> str:
        categories = f"[{','.join(self.categories)}]" if self.categories else ""
        parts = {
            "act": self.action,
            "cat": categories,
            "dat": self.data,
            "flg": hex(self.flags) if self.flags else "",
            "pkg": self.package,
            "cmp": self.component,
        }
        words = [f"{key}={value}" for key, value in parts.items() if value]
        return f"Intent {{ {' '.join(words + ['(has extras)'] * bool(self.extras))} }}"
