"""Turns recorded steps into an .aea script. Refs and touches become selectors, and secrets variables."""

import json
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from agentweb.core.errors import CommandError
from agentweb.core.table import COMMANDS
from agentweb.core.wording import MASK
from devices.control.packages import is_package_name
from devices.screen import Listing, Node, Screen, node_at, parse_target, receiver, relocate, scroller_of
from devices.screen import selector_from_filters as filters_selector
from sessions_app.flows import table
from sessions_app.flows.headers import LINE_END
from sessions_app.flows.model import SELECTOR_FIELDS, Fields
from sessions_app.flows.operations import OPERATIONS
from sessions_app.flows.repairs import stable_selector
from sessions_app.flows.variables import Variables
from sessions_app.flows.writing import aea_selector, aea_text
from sessions_app.runs.replaying import number_today, text_from_screen
from sessions_app.session.incidents import REF
from traces.models import Step
from traces.recording.story import Story, reply_of, screen_of

_OPERATION_OF = {
    operation.command: (kind, name)
    for kind, operations in OPERATIONS.items()
    for name, operation in reversed(operations.items())
    if kind != "ui"
}
_SAME_AS = {"action scroll": "action swipe"}
_NOT_REPEATED = ("update", "settle_timeout_ms", "serial", "work_id")
_PLAIN = re.compile(r"[\w.:/+-]+")
_HELD = re.compile(r"sent a touch of (\d+) ms")
# A reply quotes this much of what was to be typed, if the app changed it.
_CHANGED = re.compile(r'The app changed the text: expected ("(?:[^"\\]|\\.)*"), the field holds')
_QUOTED_CHARACTERS = 200
_EDITING_KEYS = (
    "sent a key",
    "sent the key backspace",
    "sent the key del",
    "sent the key delete",
    "sent the key space",
)


class UnrecordableError(Exception):
    """Its message says why a step has no statement."""


@dataclass
class Recording:
    story: Story
    # The app whose data the script deletes first.
    reset: str | None = None
    before_crash: bool = False
    # The places of the steps that the caller does without.
    leave_out: Collection[int] = ()
    # Why each step that has no statement has none, by its place.
    unrecordable: dict[int, str] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    # What each variable is for, by its name.
    params: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    statement_count: int = 0
    _activity: str | None = None
    _has_scrolled: bool = False
    _has_reset: bool = False
    _statements_by_app: Counter[str] = field(default_factory=Counter)

    def script(self, name: str) -> str:
        params = [f"# @param {key} {what}" for key, what in self.params.items()]
        # Without one it goes by its file's name, so that two recordings do not share a history.
        named = [f"name {aea_text(' '.join(name.split()))}"] if name else []
        return "\n".join([*named, *params, "", *self.lines, ""]).lstrip("\n")

    def write(self) -> None:
        self._write_steps()
        if self._statements_by_app and not self._has_reset:
            app = self._statements_by_app.most_common(1)[0][0]
            self.warnings.append(f"It must start as the recording did, unless you record with --reset {app}.")

    def _write_steps(self) -> None:
        steps = [step for step in self.story.steps if step.command in COMMANDS]
        crashing = self._crashing_input()
        for step, following in zip(steps, [*steps[1:], None], strict=False):
            if step is crashing and self.before_crash:
                self.lines.append(f"# It ends before step {self.story.place_of(step)}, when the app crashed.")
                return
            if step is crashing:
                self._warn(step, "crashed the app, so the flow fails until that is fixed. See --before-crash")
            try:
                if self.story.place_of(step) in self.leave_out:
                    self._warn(step, "is left out")
                elif step.exit_code or step.error_code:
                    self._pass_over(step)
                elif not step.command.startswith("mirror "):
                    self._command(step)
                elif not self._is_typing(step):
                    self._gesture(step)
                elif not (following and self._is_typing(following) and self._field_of(step, following)):
                    self._typing(step, following)
            # An archive may come from anywhere, and hold anything.
            except (
                UnrecordableError,
                CommandError,
                LookupError,
                AttributeError,
                TypeError,
                ValueError,
            ) as fault:
                why = fault if isinstance(fault, UnrecordableError) else "its record is incomplete"
                self.unrecordable[self.story.place_of(step)] = f"{step.command}: {why}"

    def _crashing_input(self) -> Step | None:
        """The last input before the first crash, which may only have been reported with a later reply."""
        last_input = None
        for step in self.story.steps:
            if step.changes_device and not step.exit_code:
                last_input = step
            if step.crashed and last_input:
                return last_input
        return None

    def _warn(self, step: Step, what: str) -> None:
        warning = " ".join(f"Step {self.story.place_of(step)}, {step.command}, {what}.".split())
        self.warnings.append(warning)
        self.lines.append(f"# {warning}")

    def _add(self, step: Step, *words: str) -> None:
        if any(LINE_END.search(word) for word in words):
            raise UnrecordableError("it does not fit on one line")
        before = self._screen(step, "before")
        if self.reset and not self.statement_count:
            self._begin_afresh(self.reset, step, before)
        self._has_reset |= step.command == "app reset"
        if before and before.package and _PLAIN.fullmatch(before.package):
            self._statements_by_app[before.package] += 1
        # A key or a stroke has no element to wait for, so it waits for its screen.
        if before and before.activity and (step.is_action or step.command.startswith("mirror ")):
            if before.activity != self._activity:
                self.lines.append(f"wait activity {_word(before.activity)}")
            self._activity = before.activity
        self.lines.append(" ".join(filter(None, words)))
        self.statement_count += 1

    def _begin_afresh(self, package: str, first: Step, before: Screen | None) -> None:
        """A reset also stops the app, so the script must get back to where its first step was."""
        self.lines.append(f"reset {_word(package)}")
        if not first.command.startswith("app "):
            self.lines.append("home" if before and before.package != package else f"launch {_word(package)}")
        self._has_reset = True

    def _screen(self, step: Step | None, side: str) -> Screen | None:
        return screen_of(step.tree_files(side), self.story.read) if step else None

    def _pass_over(self, step: Step) -> None:
        """A refusal changed nothing. An expectation that failed is what the flow is there to catch."""
        if (
            step.command.startswith("expect ")
            and step.error_code == "ERR_EXPECTATION_FAILED"
            and step.exit_code
        ):
            self._warn(step, "failed when it was recorded")
            self._command(step)
        elif step.error_code == "ERR_OUTCOME_UNKNOWN":
            raise UnrecordableError("its outcome is unknown")
        elif reply_of(step, self.story.read).get("error", {}).get("context", {}).get("input_sent"):
            raise UnrecordableError("it failed after some of its input was sent")

    def _command(self, step: Step) -> None:
        command, given = COMMANDS[step.command], dict(step.request)
        if not (command.changes_device or command.is_check or step.command == "wait time"):
            return
        given = {key: value for key, value in given.items() if key not in _NOT_REPEATED and value is not None}
        # The inspector taps without waiting, since a person can see the element. A flow has to wait for it.
        if step.in_browser and given.get("timeout_ms") == 0:
            del given["timeout_ms"]
        if "selector" in given:
            given.setdefault("ref", filters_selector(given.pop("selector")).source)
        if step.typed_secret and "secret" in command.input_type.model_fields:
            given["secret"] = True
        self._add(step, *(self._short_form(step, given) or self._command_line(step, given)))
        if held := self._held_after(step):
            self._add(step, "verify state", held[0], "--text", aea_text(held[1]))

    def _short_form(self, step: Step, given: Fields) -> list[str] | None:
        name = re.sub("^expect ", "wait ", _SAME_AS.get(step.command, step.command))
        if name not in _OPERATION_OF:
            return None
        kind, verb = _OPERATION_OF[name]
        verb = "swipe_between" if verb == "swipe" and "start" in given else verb
        operation = OPERATIONS[kind][verb]
        known = operation.arguments | operation.options
        if given.keys() - known.keys() or any(isinstance(value, list | dict) for value in given.values()):
            return None
        # Only the command also takes the name under an app's icon.
        if "package" in given and not is_package_name(str(given["package"])):
            return None
        last = list(operation.arguments)[-1:]
        words = {
            key: self._value(step, key, given[key], is_last=[key] == last) for key in known if key in given
        }
        arguments = [words.pop(key) for key in operation.arguments]
        is_check = step.command.startswith("expect ") and self.statement_count
        opening = "" if kind != "wait" else "verify" if is_check else "wait"
        return [opening, verb.replace("_", "-"), *arguments, *(f"{k}={v}" for k, v in words.items())]

    def _command_line(self, step: Step, given: Fields) -> list[str]:
        if step.command not in table.statements():
            raise UnrecordableError("a script has no such statement")
        uploads = table.statements()[step.command].get("uploads", ())

        def write(key: str, value: object) -> str:
            if key in uploads and str(value).startswith("upload:"):
                value = str(value).partition("/")[2]
                self._warn(step, f"needs {value} beside the script")
            word = self._value(step, key, value, is_last=False)
            return aea_text(word) if word.startswith("-") else word

        try:
            return table.words_for(step.command, given, write)
        except KeyError as lost:
            raise UnrecordableError(f"a script cannot give its {lost.args[0]}") from None

    def _held_after(self, step: Step) -> tuple[str, str] | None:
        """A selector and the text of a field whose app changed what was typed, as by cutting it short."""
        if reply_of(step, self.story.read).get("text_result") != "changed" or step.typed_secret:
            return None
        after = self._screen(step, "after")
        field = after and after.focused_field
        if not (after and field) or field.password or MASK in field.value or not _is_shown_whole(field.value):
            return None
        selector = stable_selector(after, field) or "focused:true"
        return aea_selector(selector, as_one_word=True), field.value

    def _value(self, step: Step, key: str, value: object, *, is_last: bool) -> str:
        if key in SELECTOR_FIELDS:
            return aea_selector(self._selector(step, key, str(value)), as_one_word=not is_last)
        if value == MASK and key == "text" and step.command.startswith("action "):
            after = self._screen(step, "after")
            field = after.focused_field if after else None
            text = text_from_screen(self.story, step) or self._before_the_app_changed_it(step)
            return self._text(text, field, step.typed_secret)
        if MASK in str(value):
            pieces = [aea_text(piece) if piece else "" for piece in str(value).split(MASK)]
            return self._variable(
                f"{key}_secret", f"What was masked in step {self.story.place_of(step)}."
            ).join(pieces)
        return _word(str(value).lower() if isinstance(value, bool) else str(value))

    def _before_the_app_changed_it(self, step: Step) -> str | None:
        """What was typed is not kept with its request. The warning about such a change quotes it."""
        told = _CHANGED.search(str(reply_of(step, self.story.read).get("warning", "")))
        text: str = json.loads(told[1]) if told and not step.typed_secret else ""
        if not 0 < len(text) < _QUOTED_CHARACTERS or MASK in text:
            return None
        if step.command != "action type":
            return text
        before, after = self._screen(step, "before"), self._screen(step, "after")
        field = after and after.focused_field
        earlier = relocate(after, field, before, after_input=True) if before and after and field else None
        return text.removeprefix(earlier.value) if earlier and text.startswith(earlier.value) else None

    def _selector(self, step: Step, key: str, given: str) -> str:
        ref, is_point = REF.search(given), given.startswith("coords:")
        if not ref and MASK not in given and not (is_point and key == "ref"):
            parse_target(given)
            return given
        before = self._screen(step, "before")
        if (
            ref
            and (origin := step.origins.get(str(int(ref[1]))))
            and (then := screen_of((origin[0], origin[1]), self.story.read))
        ):
            listing = Listing(then, 0, "full" if origin[2] == "full" else "compact")
            node = listing.node_at(number_today(listing, int(ref[2]), step, origin[0]))
            now = node and before and relocate(then, node, before)
            if node and (
                found := stable_selector(before, now) if before and now else stable_selector(then, node)
            ):
                return found
        if key == "ref" and before and step.touches:
            return self._selector_at(step, before)
        raise UnrecordableError("the trace does not say which element it was about")

    def _selector_at(self, step: Step, screen: Screen) -> str:
        x, y = step.touches[0]
        node = node_at(screen, x, y)
        control = node and receiver(node)
        # On a map or a slider, it is the place within the element that counts.
        is_whole = control and control.role != "slider" and control.bounds.area * 2 < screen.bounds.area
        if control and is_whole and (found := stable_selector(screen, control)):
            return found
        self._warn(step, "keeps its coordinates, since no element there has a selector of its own")
        return f"coords:{x},{y}"

    def _text(self, text: str | None, field: Node | None, is_secret: bool) -> str:
        if text and _is_shown_whole(text):
            return aea_text(text)
        name = (field and (field.short_id or field.hint)) or "text"
        if is_secret and not Variables().is_secret(name):
            name += "_secret"
        return self._variable(name, f"What to type into the field {' '.join(name.split())[:60]}.")

    def _variable(self, words: str, what: str) -> str:
        base = re.sub(r"^(?=\d|$|AD_)", "VALUE_", re.sub(r"[^A-Z0-9]+", "_", words.upper()).strip("_")[-40:])
        name = next(each for n in range(1, 10**6) if (each := base + f"_{n}" * (n > 1)) not in self.params)
        self.params[name] = what
        return f'"${{{name}}}"'

    def _gesture(self, step: Step) -> None:
        before, said = self._screen(step, "before"), step.headline
        if step.command == "mirror key":
            once, times = _presses(step)
            key = once.removeprefix("sent the key ")
            for _ in range(times):
                self._add(step, key if key in ("back", "home", "recents") else f"key {_word(key)}")
        elif step.command == "mirror wheel":
            self._has_scrolled = True
        elif step.command != "mirror touch":
            raise UnrecordableError("a script has no such statement")
        elif len(step.touches) == 2:
            self._add(
                step,
                "swipe-between",
                *("coords:{},{}".format(*point) for point in step.touches),
                "settle=true",
            )
            self._has_scrolled = True
        elif before is None:
            raise UnrecordableError("no tree was kept for it. Run `agentweb trace start` before you click")
        else:
            selector, held = aea_selector(self._selector_at(step, before)), _HELD.match(said)
            node = node_at(before, *step.touches[0])
            # A fling never ends at the same place twice.
            if self._has_scrolled and node and scroller_of(node) and not selector.startswith("coords:"):
                self._add(step, "scroll-to", selector)
            self._has_scrolled = False
            self._add(
                step,
                "long-tap" if held else "tap",
                selector,
                f"duration_ms={min(int(held[1]), 30_000)}" if held else "",
            )

    @staticmethod
    def _is_typing(step: Step) -> bool:
        is_on_keyboard = step.command == "mirror touch" and not step.touches
        return not step.exit_code and (
            step.command == "mirror type" or is_on_keyboard or _presses(step)[0] in _EDITING_KEYS
        )

    def _field_of(self, step: Step, following: Step | None) -> Node | None:
        """The field that a person typed into, as the next step found it, if it still had the focus then."""
        before, later = self._screen(step, "before"), self._screen(following, "before")
        if not (before and later and before.focused_field):
            return None
        again = relocate(before, before.focused_field, later, after_input=True)
        return again if again is later.focused_field else None

    def _typing(self, step: Step, following: Step | None) -> None:
        """A burst of keys becomes the text that the field ended up with."""
        before, after = self._screen(step, "before"), self._screen(step, "after")
        field = before and before.focused_field
        if not (before and field and (selector := stable_selector(before, field))):
            raise UnrecordableError(
                "no tree shows a field that it typed into. Run `agentweb trace start` first"
            )
        final = self._field_of(step, following)
        is_still_there = final is not None or following is None or self._screen(following, "before") is None
        final = final or (after and relocate(before, field, after, after_input=True)) or field
        if final.value or field.password:
            is_secret = field.password or MASK in final.value
            text = self._text(None if is_secret else final.value, field, is_secret)
            self._add(
                step, "set-text", aea_selector(selector, as_one_word=True), text, "secret=true" * is_secret
            )
        else:
            self._add(step, "clear", aea_selector(selector))
        if step.command == "mirror touch" and not is_still_there:
            self._warn(step, "was on the keyboard, and may have been its Enter: if so, add `key enter`")


def _is_shown_whole(text: str) -> bool:
    """A dump has two dots in place of an emoji."""
    return text.isprintable() and ".." not in text


def _presses(step: Step) -> tuple[str, int]:
    """What a held key's step would say of one press, and how many there were."""
    held = re.fullmatch(r"(.+) (\d{1,4}) times", step.headline)
    return (held[1], int(held[2])) if held else (step.headline, 1)


def _word(text: str) -> str:
    if not text.isprintable():
        raise UnrecordableError("its text does not fit on one line")
    return text if _PLAIN.fullmatch(text) else aea_text(text)
