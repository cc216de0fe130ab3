"""A session's snapshots, as far as their refs are still good."""

import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from functools import partial

from agentweb.core.caches import MB, Cache, PackedText
from agentweb.core.calls import Deadline
from agentweb.core.database import insert
from agentweb.core.errors import CommandError
from agentweb.core.wording import MASK
from devices.fleet.phone import Observation, Phone
from devices.screen import Listing, Mode, Screen, TwinGuard, needs_picture
from devices.screen.listing import NUMBERING
from sessions_app.models import Shown, Snapshot
from traces.recording.frames import grab_frame
from traces.recording.recorder import Recorder
from traces.store import files

# Refs last for this many whole snapshots. Diffs in between do not count, since they repeat no refs.
WHOLE_SNAPSHOTS_KEPT = 3
_IN_MEMORY = 4
_UNMASKED_IN_MEMORY = 64
_AWAITING_REPLY = 64
_PICTURE_S = 5.0


class Generations(Mapping[int, Listing]):
    """A session's numbered snapshots. Only the thread that has the device's turn may use them."""

    def __init__(self, session_id: str, recorder: Recorder, phone: Phone) -> None:
        self._phone = phone
        self._session_id = session_id
        self._recorder = recorder
        self._rows = Snapshot.objects.filter(session_id=session_id)
        numbers = self._rows.order_by("-generation").values_list("generation", flat=True)
        self.current = self._last_tried = numbers.first() or 0
        whole = list(numbers.filter(shown=Shown.WHOLE)[:WHOLE_SNAPSHOTS_KEPT])
        self._whole = deque(reversed(whole), maxlen=WHOLE_SNAPSHOTS_KEPT)
        self._last_shown = numbers.exclude(shown=Shown.PART).first() or 0
        self._loaded: Cache[int, Listing] = Cache(8 * MB, _IN_MEMORY)
        self._swiped_after, self._swipes_noted = 0, phone.swipes
        self._skipped = 0
        self._last_before_restart = self.current
        self._unstored_pictures: Cache[int, bytes] = Cache(8 * MB, _UNMASKED_IN_MEMORY)
        self._origins: dict[int, list[str]] = {}
        # A masked tree could make a ref's element seem gone, so refs are never resolved through one.
        self._unmasked: Cache[int, tuple[PackedText, PackedText]] = Cache(8 * MB, _UNMASKED_IN_MEMORY)
        # The ids of the rows whose reply is not yet kept. The thread that has sent it takes its own.
        self.awaiting_reply: dict[int, int] = {}
        self.keeping_reply = threading.Lock()

    def add(
        self, seen: Observation, mode: Mode = "compact", *, shown: Shown, is_live: bool = True
    ) -> Listing:
        """`is_live` is false for a screen from a recording, of which no picture can be taken."""
        self._note_swipes()
        # A number is never used again, since an insert that fails may yet have gone through.
        self._last_tried = max(self._last_tried, self._skipped) + 1
        listing = Listing(seen.screen, self._last_tried, mode)
        stored = self._recorder.keep_tree(seen)
        picture_file = ""
        if is_live and needs_picture(seen.screen):
            picture_file = self._guard_twins(listing, was_masked=stored.was_masked)
        row = Snapshot(
            session_id=self._session_id,
            generation=listing.generation,
            mode=mode,
            shown=shown,
            numbering=NUMBERING,
            dump_file=stored.dump_file,
            windows_file=stored.windows_file,
            picture_file=picture_file,
        )
        insert(row)
        self.current = listing.generation
        self.awaiting_reply[self.current] = row.pk
        self.awaiting_reply.pop(self.current - _AWAITING_REPLY, None)
        self._origins[self.current] = [stored.dump_file, stored.windows_file, mode]
        self._origins.pop(self.current - _IN_MEMORY, None)
        if stored.was_masked:
            outputs = PackedText(seen.dump), PackedText(seen.window_text)
            self._unmasked.put(self.current, outputs, sum(map(sys.getsizeof, outputs)))
        if shown != Shown.PART:
            self._last_shown = self.current
        if shown == Shown.WHOLE:
            self._whole.append(self.current)
        return self._loaded.put(self.current, listing, seen.size)

    def skip_up_to(self, generation: int) -> None:
        """Refs that are given out from now on have a later generation."""
        self._skipped = max(self._skipped, generation)

    def refs_for(self, seen: Observation) -> Listing:
        """Refs for a few elements of this screen: the latest generation's, unless the screen has changed."""
        latest = self.latest() if self.current > self._skipped else None
        # Identical rows may have moved although the tree is the same.
        is_current = (
            latest and latest.screen is seen.screen and not (latest.swiped_since or latest.twin_guard)
        )
        return latest if latest and is_current else self.add(seen, shown=Shown.PART)

    def _guard_twins(self, listing: Listing, *, was_masked: bool) -> str:
        """Returns the picture's file. One that may show a secret stays in memory, and has none."""
        picture = self._take_picture(listing.screen)
        listing.twin_guard = TwinGuard(listing.screen, picture, partial(self._take_picture, listing.screen))
        if picture is None:
            return ""
        if not (
            was_masked or self._recorder.secrets.may_show or any(n.password for n in listing.screen.nodes)
        ):
            return files.put(picture, "jpg")
        self._unstored_pictures.put(listing.generation, picture, len(picture))
        return ""

    def _take_picture(self, screen: Screen) -> bytes | None:
        try:
            return grab_frame(self._phone, screen, Deadline.after(_PICTURE_S))
        except CommandError:
            return None

    def _note_swipes(self) -> None:
        """After anybody's swipe, a place among identical rows proves nothing for the refs given so far."""
        if self._swipes_noted != self._phone.swipes:
            self._swiped_after, self._swipes_noted = self.current, self._phone.swipes

    def last_shown(self) -> Listing | None:
        """The screen as the caller knows it, which is what a diff must start from."""
        return self.get(self._last_shown) if self._last_shown > self._skipped else None

    def latest(self) -> Listing | None:
        return self.get(self.current)

    def origin_of(self, generation: int) -> list[str] | None:
        """Its dump's file, its windows' file and its mode, from which its refs can be given again."""
        if generation in self._origins:
            return self._origins[generation]
        row = (
            self._rows.filter(generation=generation).values_list("dump_file", "windows_file", "mode").first()
        )
        return list(row) if row else None

    def _rebuild(self, generation: int) -> Listing:
        if (origin := self.origin_of(generation)) is None:
            raise KeyError(generation)
        dump_file, windows_file, mode = origin
        if unmasked := self._unmasked.get(generation):
            outputs = str(unmasked[0]), str(unmasked[1])
        else:
            outputs = files.get(dump_file).decode(), files.get(windows_file).decode()
            if MASK in outputs[0]:
                raise KeyError(generation)
        seen = Observation.of(*outputs)
        listing = Listing(seen.screen, generation, "full" if mode == "full" else "compact")
        row = self._rows.get(generation=generation)
        if row.numbering != NUMBERING and not listing.is_first_ref_plain:
            raise KeyError(generation)
        if needs_picture(listing.screen):
            file = row.picture_file
            listing.twin_guard = TwinGuard(
                listing.screen,
                files.get(file) if file else self._unstored_pictures.get(generation),
                partial(self._take_picture, listing.screen),
                has_gap=generation <= self._last_before_restart,
            )
        return self._loaded.put(generation, listing, seen.size)

    def _good(self) -> range:
        oldest = self._whole[0] if len(self._whole) == WHOLE_SNAPSHOTS_KEPT else 1
        return range(oldest, self.current + 1)

    def __getitem__(self, generation: int) -> Listing:
        if generation not in self._good():
            raise KeyError(generation)
        listing = self._loaded.get(generation) or self._rebuild(generation)
        self._note_swipes()
        listing.swiped_since = generation <= self._swiped_after
        return listing

    def __iter__(self) -> Iterator[int]:
        kept = self._rows.filter(generation__gte=self._good().start).order_by("generation")
        return iter(kept.values_list("generation", flat=True))

    def __len__(self) -> int:
        return len(list(iter(self)))
