"""The ways in which a test can make the phone misbehave."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Literal, NamedTuple

from .ui.geometry import Size

SpoiledDump = Literal["empty", "one_node", "system_bars"]


class Delay(NamedTuple):
    before: float = 0
    after: float = 0


class Answer(NamedTuple):
    output: str
    status: int


@dataclass(slots=True)
class Faults:
    """Assign to a field to switch a fault on or off; it takes effect at once."""

    # The adb connection
    offline: bool = False
    unauthorized: bool = False
    # The automation server
    die_after_next_input: bool = False
    rival_automation: bool = False
    refuse_set_text: bool = False
    may_not_inject: bool = False  # as on Xiaomi phones; `input` fails too
    no_input_manager_instance: bool = False  # as from API 36.1
    # scrcpy's server
    no_video_encoder: bool = False
    scrcpy_may_not_inject: bool = False
    # The display
    secure_window: Literal["empty", "black"] | None = None
    never_idle: bool = False
    animation_fps: int = 0
    physical_size: Size = (1080, 2400)
    size_override: Size | None = None
    two_displays: bool = False
    # Apps
    anr: str | None = None  # the package that is not responding
    silent_install_failure: bool = False
    survive_force_stop: bool = False
    large_text_bug: bool = False  # from font scale 2, the shop's guest button lies over Sign in
    # Recorders
    recording_pace: float = 1.0  # real seconds for each of a recording's
    old_screenrecord: bool = False

    _delays: dict[str, Delay] = field(default_factory=dict)
    _answers: dict[str, Answer] = field(default_factory=dict)
    _spoiled_dumps: list[SpoiledDump] = field(default_factory=list)
    _listener: Callable[[str], None] | None = None

    def __setattr__(self, name: str, value: object) -> None:
        previous = getattr(self, name, value)
        object.__setattr__(self, name, value)
        if previous != value and not name.startswith("_") and self._listener:
            self._listener(name)

    def watch(self, listener: Callable[[str], None]) -> None:
        """Have `listener` called with the name of each field that changes."""
        self._listener = listener

    def slow(self, name: str, before: float = 0, after: float = 0) -> None:
        """Wait some seconds before or after the effect of a call.

        `name` is an RPC method, the first words of a shell command, or "*" for every call.
        """
        self._delays = {**self._delays, name: Delay(before, after)}

    def answer(self, words: str, output: str = "", status: int = 0) -> None:
        """Have a shell command that starts with these words print this and do nothing."""
        self._answers = {**self._answers, words: Answer(output, status)}

    def answer_for(self, line: str) -> Answer | None:
        return next(
            (each for words, each in self._answers.items() if f"{line} ".startswith(f"{words} ")), None
        )

    def spoil_dumps(self, kind: SpoiledDump, count: int = 1) -> None:
        self._spoiled_dumps = [kind] * count

    def clear(self) -> None:
        defaults = Faults()
        for each in fields(self):
            if each.name != "_listener":
                setattr(self, each.name, getattr(defaults, each.name))

    def delay_for(self, call: str) -> Delay:
        for name, delay in self._delays.items():
            if f"{call} ".startswith(f"{name} "):
                return delay
        return self._delays.get("*", Delay())

    def take_spoiled_dump(self) -> SpoiledDump | None:
        return self._spoiled_dumps.pop() if self._spoiled_dumps else None
