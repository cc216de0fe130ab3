"""Tells an app's own frames from those of Android and of libraries, in the lines of a crash's stack."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

SHORT_FRAMES = 5
_SHORT_MESSAGE_LINES = 2

Language = Literal["java", "javascript", "component", "dart", "native"]

# React Native and Flutter put their frames in the message of a Java exception or of an abort.
_FORMS: dict[Language, re.Pattern[str]] = {
    "native": re.compile(r"#\d+ pc (?P<address>[0-9a-f]+) +(?P<place>\S+)(?P<name>.*)"),
    "dart": re.compile(r"#\d+ +(?P<name>.+?) \((?P<place>(?:package|dart|file):[^\s)]*)\)'?"),
    "java": re.compile(r"at (?P<name>[^\s(]+)\((?P<place>.*)\)"),
    "javascript": re.compile(r"(?P<name>[^\s@]*)@(?P<place>(?:\S*:)?-?\d+(?::\d+)?|\[native code\])"),
    "component": re.compile(r"(?:at|in) (?P<name>[\w$.<>()]+)(?: \((?P<place>.*)\))?(?:, .*stack:)?"),
}
_RUNTIME = ("java.", "javax.", "jdk.", "sun.", "libcore.", "dalvik.", "kotlin.", "kotlinx.", "j$.")
_LIBRARIES = (
    *_RUNTIME,
    *("android.", "androidx.", "com.android.", "com.google.", "org.chromium.", "org.json.", "org.apache."),
    *("com.facebook.react.", "com.facebook.jni.", "io.flutter.", "com.unity3d.", "mono.", "dagger."),
    *("okhttp3.", "okio.", "retrofit2.", "com.squareup.", "io.reactivex.", "io.ktor.", "org.koin."),
)
_DART_LIBRARIES = ("dart:", "package:flutter/")
_NATIVE_RUNTIME = re.compile(r"/lib(?:c|c\+\+\w*|log|base|art\w*)\.so$")
# The compiler's own methods, which are named anew in each build.
_SYNTHETIC = re.compile(r"\$\$(?:External|Internal)Synthetic|\$r8\$lambda\$|\$\$Lambda\$|\.access\$")


class Frame(NamedTuple):
    # Its place among the stack's lines.
    line: int
    language: Language
    name: str
    place: str
    address: str = ""

    def is_in(self, package: str | None) -> bool:
        """A build's id may go on after its classes' package, as with `.debug`."""
        return bool(package) and self.name.startswith(".".join([*(package or "").split(".")[:3], ""]))

    def is_of_the_app(self, package: str | None) -> bool:
        if self.language == "java":
            is_library = self.name.startswith(_LIBRARIES) and not self.is_in(package)
            return not is_library and not _SYNTHETIC.search(self.name)
        if self.language == "native":
            return self.place.startswith("/data/") and not self.is_of_the_runtime
        if self.language == "dart":
            return not self.place.startswith(_DART_LIBRARIES)
        return not any(sign in self.place for sign in ("node_modules", "native code", "<anonymous>"))

    @property
    def is_of_the_runtime(self) -> bool:
        """Such frames, as those of `abort` or of a list's bounds check, are on top of unrelated crashes."""
        return self.name.startswith(_RUNTIME) or bool(_NATIVE_RUNTIME.search(self.place))


def frame_in(text: str, line: int = 0) -> Frame | None:
    for language, form in _FORMS.items():
        if found := form.fullmatch(text):
            address = found.groupdict().get("address", "")
            return Frame(line, language, found["name"].strip(), found["place"] or "", address)
    return None


def root_cause_at(stack: Sequence[str]) -> int | None:
    """The outermost exception comes first. The last cause is where it went wrong."""
    return next((at for at in reversed(range(len(stack))) if stack[at].startswith("Caused by: ")), None)


def frames_of(stack: Sequence[str]) -> list[Frame]:
    """From where it went wrong outwards: the root cause's frames, then those of each exception around it."""
    exceptions: list[list[Frame]] = [[]]
    for at, text in enumerate(stack):
        if text.startswith("Caused by: "):
            exceptions.append([])
        elif frame := frame_in(text, at):
            exceptions[-1].append(frame)
    return [frame for frames in reversed(exceptions) for frame in frames]


def telling_frames(stack: Sequence[str], package: str | None) -> list[Frame]:
    """The app's own frames, in the language that it is written in. Without any, the next best."""
    frames = frames_of(stack)
    own = [frame for frame in frames if frame.is_of_the_app(package)]
    choices = (
        [frame for frame in own if frame.language in ("dart", "javascript")],
        own,
        [frame for frame in frames if not frame.is_of_the_runtime],
    )
    return next(filter(None, choices), frames)


def short_stack(stack: Sequence[str], package: str | None, most: int = SHORT_FRAMES) -> list[str]:
    """The message, the root cause, the frame that threw and the app's first frames, with each cut marked."""
    frames = frames_of(stack)
    message_lines = min([_SHORT_MESSAGE_LINES, len(stack), *(frame.line for frame in frames)])
    kept = {*range(message_lines), root_cause_at(stack)}
    kept |= {frame.line for frame in [*frames[:1], *telling_frames(stack, package)[:most]]}
    # In a thread's dump, these say which locks the frame above holds or waits for.
    kept |= {at for at, text in enumerate(stack) if text.startswith("- ") and at - 1 in kept}
    lines: list[str] = []
    start = 0
    for at in [*sorted(at for at in kept if at is not None), len(stack)]:
        # A mark is no shorter than a single line.
        lines += [f"… {at - start} more lines"] if at - start > 1 else stack[start:at]
        lines += stack[at : at + 1]
        start = at + 1
    return lines
