"""The secrets of one device: how each is learnt, and for how long it is masked."""

import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from devices.screen import Node, Screen
from traces.masking.fields import SecretField, is_hidden, may_be_hint
from traces.masking.finder import SHORTEST_INSIDE_WORDS, Finder, fold, is_distinctive
from traces.masking.masker import BULLET, Masker

MAX_SECRETS = 1000
# A log is a ring of a few megabytes, which an idle device takes days to fill.
LOG_LASTS_S = 7 * 24 * 3600
_MOST_FIELDS = 32
_MOST_LABELS = 8
# One or two characters are in too many labels and log lines to be told from an echo, once they are gone.
_SHORTEST_TRACED = 3
# Since Android 13, the system shows what was copied for some seconds.
_CLIPBOARD_PREVIEW = "com.android.systemui:id/text_preview"

# lasting: masked for good.
# short: it would hide every word that is spelled like it, so it is masked only while it may show.
# copied: we put it on the clipboard. It is treated as short until a paste shows whether it is a secret.
# previewed: the same, for what somebody else copied.
Kind = Literal["lasting", "short", "copied", "previewed"]
# For all but lasting ones. held: masked until the session ends. fading: until a look misses it.
State = Literal["held", "fading", "gone"]


@dataclass
class Secret:
    kind: Kind
    at: float
    state: State = "held"
    # The labels that have shown it. It is held again when one of them comes back.
    labels: list[str] = field(default_factory=list)


@dataclass
class Memory:
    """All that must outlive a restart."""

    # By their values, the oldest first.
    secrets: dict[str, Secret] = field(default_factory=dict)
    fields: list[SecretField] = field(default_factory=list)
    # One was typed or seen since the device's last session ended.
    in_use: bool = False
    # One was readable at the last look.
    shows: bool = False
    # What was typed earlier is unknown.
    since: float = field(default_factory=time.time)


class Secrets(Masker):
    def __init__(self, memory: Memory | None = None, save: Callable[[Memory], bool] | None = None) -> None:
        super().__init__(lambda text: self._finder.spans(text))
        self.memory = memory or Memory()
        # For logs and reports, which still repeat a short secret when the screen no longer does.
        self.past = Masker(lambda text: self._past_finder.spans(text))
        # Rises with each change, so that what was masked before it is not taken from a cache.
        self.version = 0
        self._save = save
        self._lock = threading.RLock()
        self._seen: tuple[weakref.ref[Screen], int] | None = None
        self._is_changed = False
        # The value that `add` was last given, unless that was a secret already.
        self._just_learnt: str | None = None
        self._build()

    def __bool__(self) -> bool:
        return bool(self._finder)

    @property
    def may_show(self) -> bool:
        pasting = any(each.kind == "copied" and each.state == "held" for each in self._passing.values())
        return self.memory.in_use or self.memory.shows or pasting

    def worth_guessing(self, since: float) -> list[str]:
        """Those whose lookalikes are masked. Many words look like a plain one, so that must be recent."""
        with self._lock:
            return [
                value
                for value, secret in self.memory.secrets.items()
                if secret.kind in ("lasting", "short")
                and (secret.at >= since or (is_distinctive(value) and not value.replace(" ", "").isalpha()))
            ]

    def mask_log_line(self, line: str) -> str:
        return self.past.mask_log_line(line)

    def add(self, value: str, *, into: Node | None = None, replacing: str = "") -> None:
        """Call it before the text is sent, so that it is known before the app can echo it.

        Typed key by key, each value is `replacing` the one before. An earlier secret is never replaced.
        """
        with self._changing():
            replaced = self.memory.secrets.pop(replacing, None) if replacing == self._just_learnt else None
            self._just_learnt = None if value in self.memory.secrets else value
            if value.strip():
                self._learn(value, "lasting" if len(value.strip()) >= SHORTEST_INSIDE_WORDS else "short")
                if into:
                    self._follow(into, value)
            elif replaced:
                self._build()

    def held_by(self, node: Node) -> str:
        """What a field was last given, if it still shows that many characters."""
        with self._lock:
            values = [each.value for each in self.memory.fields if each.is_at(node)]
        return next((value for value in values if len(value) == len(node.value)), "")

    def add_copied(self, value: str) -> None:
        if value.strip() and not self._is_whole_secret(value):
            with self._changing():
                self._learn(value, "copied")

    def release(self, node: Node) -> None:
        """The field is about to be filled with text that is no secret."""
        with self._changing():
            self._drop_fields([each for each in self.memory.fields if each.is_at(node)])

    def end_session(self) -> None:
        with self._changing():
            self._is_changed |= self.memory.in_use
            self.memory.in_use, self._seen = False, None
            for secret in self._passing.values():
                self._set_state(secret, "fading" if secret.state == "held" else secret.state)

    def see(self, screen: Screen) -> None:
        """Learns from each look at the device, before anything of that look is stored."""
        if self._seen == (weakref.ref(screen), self.version):
            return
        fields = [node for node in screen.nodes if (node.editable or node.password) and not may_be_hint(node)]
        with self._changing():
            self._see_clipboard(screen, fields)
            self._see_fields(fields)
            self._see_passing(screen)
            shows = bool(self) and self.is_in("\n".join(map(words_of, screen.nodes)))
            if shows != self.memory.shows and (shows or not screen.is_empty):
                self.memory.shows, self._is_changed = shows, True
            if shows and not self.memory.in_use and not self._shows_only_copied(screen):
                self.memory.in_use = self._is_changed = True
            self._seen = weakref.ref(screen), self.version

    def _shows_only_copied(self, screen: Screen) -> bool:
        return not any(self.is_in(words_of(n)) for n in screen.nodes if n.resource_id != _CLIPBOARD_PREVIEW)

    def _see_clipboard(self, screen: Screen, fields: list[Node]) -> None:
        preview = next((node.text for node in screen.nodes if node.resource_id == _CLIPBOARD_PREVIEW), "")
        if preview.strip(f" {BULLET}") and not self.is_in(preview):
            self._learn(preview, "previewed")
        for value, secret in list(self._passing.items()):
            if secret.kind == "short" or secret.state == "gone":
                continue
            # An app that offers to copy some text shows it in a label.
            plain = fields if secret.kind == "copied" else screen.nodes
            length = len(value.encode("utf-16-le", "replace")) // 2
            if secret.kind == "copied" and any(n.password and len(n.value) == length for n in fields):
                self.add(value)
            elif any(
                value in n.text and not n.password and n.resource_id != _CLIPBOARD_PREVIEW for n in plain
            ):
                del self.memory.secrets[value]
                self._build()

    def _see_fields(self, fields: list[Node]) -> None:
        for known in list(self.memory.fields):
            if node := known.find(fields):
                fields = [other for other in fields if other is not node]
                self._update(known, node)
        for node in fields:
            # A field that holds "1" has hardly taken a secret, unless it has the focus.
            may_have_taken = node.focused or len(node.value) >= SHORTEST_INSIDE_WORDS
            if node.value and (node.password or (may_have_taken and self._is_whole_secret(node.value))):
                self._update(self._follow(node, ""), node)

    def _is_whole_secret(self, value: str) -> bool:
        return (0, len(value)) in self._finder.spans(value)

    def _update(self, known: SecretField, node: Node) -> None:
        before = known.value, known.bullets
        known.bounds = list(node.bounds)
        if not node.value:
            self._drop_fields([known])
        elif is_hidden(node):
            known.bullets = len(node.value)
        else:
            known.value, known.bullets = node.value, 0
            if node.value.strip() and not self._is_whole_secret(node.value):
                self._learn(node.value, "lasting" if is_distinctive(node.value) else "short")
        self._is_changed |= before != (known.value, known.bullets)

    def _see_passing(self, screen: Screen) -> None:
        if not self._passing:
            return
        labels = set(map(words_of, screen.nodes))
        for value, secret in list(self._passing.items()):
            if secret.state == "gone":
                if not labels.isdisjoint(secret.labels):
                    self._set_state(secret, "held")
                continue
            finder = Finder([value])
            showing = [label for label in labels if fold(value[:1]) in fold(label) and finder.spans(label)]
            if showing and secret.kind == "short":
                self._set_state(secret, "held")
                new = [label for label in showing if label not in secret.labels]
                if new and len(value) >= _SHORTEST_TRACED and len(secret.labels) < _MOST_LABELS:
                    secret.labels, self._is_changed = secret.labels + new, True
            elif not showing and secret.state == "fading" and not screen.is_empty:
                self._set_state(secret, "gone")

    def _follow(self, node: Node, value: str) -> SecretField:
        self.memory.fields = [each for each in self.memory.fields if not each.is_at(node)][1 - _MOST_FIELDS :]
        self.memory.fields.append(known := SecretField.of(node, value))
        self._is_changed = True
        return known

    def _drop_fields(self, dropped: list[SecretField]) -> None:
        self.memory.fields = [each for each in self.memory.fields if each not in dropped]
        self._is_changed |= bool(dropped)

    def _learn(self, value: str, kind: Kind) -> None:
        known = self.memory.secrets
        earlier = known.pop(value, Secret(kind, 0))
        kind = "lasting" if earlier.kind == "lasting" else kind
        known[value] = Secret(kind, time.time(), labels=earlier.labels)
        if len(known) > MAX_SECRETS:
            del known[min(known, key=lambda each: known[each].state != "gone")]
        self.memory.in_use |= kind in ("lasting", "short")
        self._build()

    def _set_state(self, secret: Secret, state: State) -> None:
        if secret.state != state:
            secret.state, secret.at = state, time.time()
            self._build()

    def _build(self) -> None:
        too_old = time.time() - LOG_LASTS_S
        known = self.memory.secrets = {
            value: each
            for value, each in self.memory.secrets.items()
            if each.state != "gone" or (each.at > too_old and len(value.strip()) >= _SHORTEST_TRACED)
        }
        self._passing = {value: each for value, each in known.items() if each.kind != "lasting"}
        present = [value for value, each in known.items() if each.state != "gone"]
        self._finder = Finder(present)
        self._past_finder = self._finder if len(present) == len(known) else Finder(known)
        self._is_changed = self.version > 0
        self.version += 1

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock:
            yield
            if self._is_changed and self._save:
                # After a failure, such as a full disk, the next look tries again.
                self._is_changed = not self._save(self.memory)


def words_of(node: Node) -> str:
    return f"{node.text}\n{node.desc}"
