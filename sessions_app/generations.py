"""A session's snapshots, as far as their refs are still good."""

from collections import OrderedDict, deque
from collections.abc import Iterator, Mapping

from devices.phone import Observation
from devices.screen import Listing, Mode
from sessions_app.models import Shown, Snapshot
from traces import files

# Refs last for this many whole snapshots. Diffs in between do not count, since they repeat no refs.
WHOLE_SNAPSHOTS_KEPT = 3
_IN_MEMORY = 4


def rebuild(snapshot: Snapshot) -> Listing:
    seen = Observation.of(files.get(snapshot.dump_file).decode(), files.get(snapshot.windows_file).decode())
    return Listing(seen.screen, snapshot.generation, "full" if snapshot.mode == "full" else "compact")


class Generations(Mapping[int, Listing]):
    """Used only by the thread that has the device's turn."""

    def __init__(self, session_id: str) -> None:
        self._session_id = session_id
        self._rows = Snapshot.objects.filter(session_id=session_id)
        numbers = self._rows.order_by("-generation").values_list("generation", flat=True)
        self.current = numbers.first() or 0
        whole = list(numbers.filter(shown=Shown.WHOLE)[:WHOLE_SNAPSHOTS_KEPT])
        self._whole = deque(reversed(whole), maxlen=WHOLE_SNAPSHOTS_KEPT)
        self._last_shown = numbers.exclude(shown=Shown.PART).first() or 0
        self._loaded: OrderedDict[int, Listing] = OrderedDict()

    def add(self, seen: Observation, mode: Mode = "compact", *, shown: Shown) -> Listing:
        listing = Listing(seen.screen, self.current + 1, mode)
        Snapshot.objects.create(
            session_id=self._session_id,
            generation=self.current + 1,
            mode=mode,
            shown=shown,
            dump_file=files.put(seen.dump.encode(errors="replace"), "xml"),
            windows_file=files.put(seen.window_text.encode(), "txt"),
        )
        self.current += 1
        if shown != Shown.PART:
            self._last_shown = self.current
        if shown == Shown.WHOLE:
            self._whole.append(self.current)
        self._keep(self.current, listing)
        return listing

    def refs_for(self, seen: Observation) -> Listing:
        """Refs for a few elements of this screen: the latest generation's, unless the screen has changed."""
        latest = self.latest()
        return latest if latest and latest.screen is seen.screen else self.add(seen, shown=Shown.PART)

    def last_shown(self) -> Listing | None:
        """The screen as the caller knows it, which is what a diff must start from."""
        return self.get(self._last_shown)

    def latest(self) -> Listing | None:
        return self.get(self.current)

    def _good(self) -> range:
        oldest = self._whole[0] if len(self._whole) == WHOLE_SNAPSHOTS_KEPT else 1
        return range(oldest, self.current + 1)

    def _keep(self, generation: int, listing: Listing) -> None:
        self._loaded[generation] = listing
        self._loaded.move_to_end(generation)
        if len(self._loaded) > _IN_MEMORY:
            self._loaded.popitem(last=False)

    def __getitem__(self, generation: int) -> Listing:
        if generation not in self._good():
            raise KeyError(generation)
        listing = self._loaded.get(generation)
        if listing is None:
            listing = rebuild(self._rows.get(generation=generation))
        self._keep(generation, listing)
        return listing

    def __iter__(self) -> Iterator[int]:
        return iter(self._good())

    def __len__(self) -> int:
        return len(self._good())
