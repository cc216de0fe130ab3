"""Runs recorded steps again. A ref is found on the live screen through the tree that it was given for."""

import json
import re
from html import escape
from typing import Any

from agentweb.core.calls import Deadline, Job
from agentweb.core.errors import Code, CommandError
from agentweb.core.table import COMMANDS
from agentweb.core.wording import MASK
from devices.fleet.inventory import fleet
from devices.fleet.phone import Observation
from devices.screen import Listing, Mode, Node, Screen, find_all, parse_target, quote, relocate
from devices.screen import Selector as ParsedSelector
from sessions_app.flows.model import SELECTOR_FIELDS
from sessions_app.models import Shown
from sessions_app.runs.codes import ReplayCode
from sessions_app.session.incidents import REF
from sessions_app.session.live import live_session
from sessions_app.session.submitting import Outcome, call_within, perform
from traces.history.archive.foreign import FLAT
from traces.models import Step
from traces.recording.story import Story, reply_of, screen_of, text_of

# An archive may come from anywhere, so nothing in it installs, uninstalls or copies.
_RUN_AGAIN = ("action ", "wait ", "expect ", "device set ", "system notifications ", "system quick-settings ")
_APP_VERBS = ("launch", "restart", "kill", "force-stop", "reset", "deeplink", "intent")
_ALSO_RUN = {f"app {verb}" for verb in _APP_VERBS}
_SAME_SCREEN_S = 3.0


def reason_to_skip(step: Step) -> str | None:
    if step.command in COMMANDS and (step.command.startswith(_RUN_AGAIN) or step.command in _ALSO_RUN):
        return None
    if step.command.startswith("mirror "):
        return "a person's input in the mirror has no element to aim at"
    return "a replay does not run this command" if step.changes_device else "it changes nothing"


def needs_files(step: Step) -> bool:
    """Whether it is a check against its caller's files, which a trace does not hold."""
    return step.command == "expect screenshot" or (
        step.command == "expect accessible" and bool(step.request.get("accepted"))
    )


def text_from_screen(story: Story, step: Step) -> str | None:
    """Typed text is not kept with its request. Where it was no secret, the field still shows it."""
    after = screen_of(step.tree_files("after"), story.read)
    field = after and after.focused_field
    if step.typed_secret or not (after and field) or reply_of(step, story.read).get("text_result") != "exact":
        return None
    if MASK in field.value or field.password:
        return None
    if step.command == "action set-text":
        return field.value
    before = screen_of(step.tree_files("before"), story.read)
    earlier = before and relocate(after, field, before, after_input=True)
    is_added = earlier and field.value.startswith(earlier.value) and field.value != earlier.value
    return field.value.removeprefix(earlier.value) if earlier and is_added else None


def texts_for(story: Story, steps: list[Step], given: dict[int, str]) -> dict[int, str]:
    """What stands for the mask in each step that has one. Nothing runs unless all are known."""
    texts, lacking = {}, []
    only_one = next(iter(given.values())) if len(set(given.values())) == 1 else None
    for step in steps:
        place = story.place_of(step)
        if MASK in json.dumps(step.request):
            is_typing = step.command.startswith("action ") and MASK in (
                step.request.get("text"),
                step.request.get("key"),
            )
            found = given.get(place, text_from_screen(story, step) if is_typing else only_one)
            if found is None:
                lacking.append(step)
            else:
                texts[place] = found
    if lacking:
        listed = "; ".join(
            f"{story.place_of(step)} ({step.command}: {step.headline[:80]})" for step in lacking[:10]
        )
        raise CommandError(
            ReplayCode.TEXT_REQUIRED,
            f"Nothing was run. The text of these steps was masked: {listed}.",
            f"Give each as --secret STEP=TEXT, such as --secret {story.place_of(lacking[0])}=…",
            steps=[story.place_of(step) for step in lacking],
        )
    return texts


class Player:
    """Submits one step at a time to the lane, as a caller would."""

    def __init__(self, job: Job, story: Story, texts: dict[int, str], secrets: set[str]) -> None:
        self._job, self._story, self._texts, self._secrets = job, story, texts, secrets
        self.phone = fleet.phone(job.route.serial)
        self.session = live_session(job.route.session_id, self.phone)
        for secret in secrets:
            self.session.recorder.secrets.add(secret)

    def play(self, step: Step) -> Outcome:
        command = COMMANDS[step.command]
        text = self._texts.get(self._story.place_of(step))
        fields = {**_unmasked(step.request, text), "session_id": self.session.id}
        if "secret" in command.input_type.model_fields and text in self._secrets:
            fields["secret"] = True
        # A list is masked as a whole.
        if step.request.get("extras") == MASK:
            fields["extras"] = [text]
        # The pauses in which its caller thought are gone, so each action waits for its effect.
        if "settle" in command.input_type.model_fields:
            fields["settle"] = True
        try:
            for name in SELECTOR_FIELDS:
                if isinstance(target := fields.get(name), str):
                    fields[name] = REF.sub(lambda ref: self._today(step, ref), target)
            args = command.validate(fields)
            if command.is_action and not _has_element(fields):
                self._await_recorded_activity(step)
        except CommandError as refusal:
            return Outcome.refused(refusal)
        return perform(call_within(self._job, command, args, self._job.deadline))

    def _today(self, step: Step, ref: re.Match[str]) -> str:
        origin = step.origins.get(str(int(ref[1])))
        if origin is None:
            raise CommandError(
                Code.NOT_FOUND,
                f"The trace lacks the snapshot that gave {ref[0].strip()}.",
                "Record it again.",
            )
        dump, window_text = (text_of(name, self._story.read) for name in origin[:2])
        if origin[2] == FLAT:
            return _selector_for(Observation.of(dump, "").screen, int(ref[2]))
        if MASK in dump and len(self._secrets) == 1:
            dump = dump.replace(MASK, escape(next(iter(self._secrets))))
        turn = self.phone.lane.join(self._job.deadline)
        try:
            turn.take()
            mode: Mode = "full" if origin[2] == "full" else "compact"
            recorded = Observation.of(dump, window_text)
            listing = self.session.generations.add(recorded, mode, shown=Shown.PART, is_live=False)
        finally:
            turn.leave()
        number = number_today(listing, int(ref[2]), step, origin[0])
        return f"^g{listing.generation}a{number}"

    def _await_recorded_activity(self, step: Step) -> None:
        """A key, a swipe or a point has no element that would show that this is the wrong screen."""
        recorded = screen_of(step.tree_files("before"), self._story.read)
        if not (recorded and recorded.activity) or step.command == "action home":
            return
        wanted, patience = (recorded.package, recorded.activity), Deadline.after(_SAME_SCREEN_S)
        while ((now := self.phone.windows(self._job.deadline)).package, now.activity) != wanted:
            if not patience.remaining_s():
                raise CommandError(
                    Code.NOT_FOUND,
                    f"It was recorded on {wanted[0]}/{wanted[1]}, and {now.component} is in front.",
                    "Start the replay from the screen on which the trace began.",
                )
            self._job.deadline.sleep(0.05)


def number_today(listing: Listing, number: int, step: Step, dump_file: str) -> int:
    """The first ref goes to a reachable control, so a release that judges reach otherwise shifts the refs.

    The step says what it touched, and where, if the screen had not changed since its snapshot.
    """
    is_unchanged = dump_file == step.before_dump_file
    others = range(1, len(listing.elements) + 1) if number == 1 else (number - 1, number + 1, 1)
    nodes = {each: node for each in (number, *others) if (node := listing.node_at(each))}
    named = [each for each, node in nodes.items() if node.describe() in step.headline]
    touched = [n for n in named if is_unchanged and step.touches and nodes[n].bounds.holds(*step.touches[0])]
    return (touched or named or [number])[0]


def _unmasked(value: Any, text: str | None) -> Any:
    if isinstance(value, dict):
        return {key: _unmasked(item, text) for key, item in value.items()}
    return value.replace(MASK, text) if isinstance(value, str) and text is not None else value


def _has_element(fields: dict[str, Any]) -> bool:
    return any(not str(fields.get(name) or "coords:").startswith("coords:") for name in SELECTOR_FIELDS)


def _selector_for(flat: Screen, number: int) -> str:
    """For an element of android-emu-agent's list, where it was the only one that this matches."""
    elements = flat.nodes[0].children if flat.nodes else []
    if 1 <= number <= len(elements):
        for selector in _candidates(elements[number - 1]):
            [parsed] = parse_target(selector).alternatives
            if isinstance(parsed, ParsedSelector) and len(find_all(flat, parsed)) == 1:
                return selector
    raise CommandError(
        Code.STALE_REF,
        "The recorded snapshot does not say enough to tell this element apart.",
        "Use a selector.",
    )


def _candidates(node: Node) -> list[str]:
    own = {"id": node.resource_id, "desc": node.desc, "text": "" if node.editable else node.text}
    terms = " ".join(f"{key}:{quote(value)}" for key, value in own.items() if value)
    # A row's id is shared with rows that were not on the screen then, so its words come first.
    return [f"text:{quote(inner.text)}" for inner in node.children] or [terms] * bool(terms)
