"""Lists, sets and maps as their contents, read from the fields of the well-known implementations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from devices.debugger.vm.heap import Heap
from devices.debugger.wire.codec import NULL, Value

# A map's key and value. In a list or a set, the key is None.
Entry = tuple[Value | None, Value]
Fields = dict[str, Value]
# A map that was stopped in the middle of a change may hold a loop.
_MAX_CHAIN = 100_000


@dataclass(frozen=True)
class Contents:
    length: int
    is_map: bool
    entries_from: Callable[[int], Iterator[Entry]]
    # For a hash table: the entries that a key with this `hashCode()` would be among.
    bucket: Callable[[int], Iterator[Entry]] | None = None

    def entries(self, start: int, count: int) -> list[Entry]:
        return list(islice(self.entries_from(start), max(0, min(count, self.length - start))))


def contents_of(heap: Heap, value: Value, wrappers_left: int = 8) -> Contents | None:
    """None for any other object, and for a release of a class whose fields are not the expected ones."""
    if value.tag == "[":
        return _slice(heap, value, heap.length(value))
    if value.tag != "L" or value.is_null or not wrappers_left:
        return None
    for each in heap.type_of(value).lineage():
        try:
            if each.name in _WRAPPERS:
                field, keys_only = _WRAPPERS[each.name]
                inner = contents_of(heap, heap.named_values(value, each)[field], wrappers_left - 1)
                return _keys(inner) if inner and keys_only else inner
            if each.name in _READERS:
                return _READERS[each.name](heap, heap.named_values(value, each))
        except KeyError:
            return None
    return None


def _either(fields: Fields, name: str, other_name: str) -> Value:
    return fields[name if name in fields else other_name]


def _slice(heap: Heap, array: Value, length: int) -> Contents:
    def entries_from(start: int) -> Iterator[Entry]:
        return ((None, item) for item in heap.elements(array, start, length))

    return Contents(length, False, entries_from)


def _whole(heap: Heap, array: Value) -> Contents:
    return _slice(heap, array, heap.length(array))


def _walked(length: int, is_map: bool, walk: Callable[[], Iterator[Entry]]) -> Contents:
    return Contents(length, is_map, lambda start: islice(walk(), start, None))


def _given(is_map: bool, *entries: Entry) -> Contents:
    return _walked(len(entries), is_map, lambda: iter(entries))


def _keys(of: Contents) -> Contents:
    return Contents(
        of.length, False, lambda start: ((None, key or NULL) for key, _ in of.entries_from(start))
    )


def _chain(heap: Heap, node: Value, link: str) -> Iterator[Fields]:
    for _ in range(_MAX_CHAIN):
        if node.is_null:
            return
        fields = heap.named_values(node)
        yield fields
        # A crowded bucket of a ConcurrentHashMap begins with a node that only points to the first entry.
        node = fields.get("first") or fields.get(link, NULL)


def _map_chain(heap: Heap, node: Value, link: str) -> Iterator[Entry]:
    nodes = (fields for fields in _chain(heap, node, link) if "first" not in fields)
    return ((fields.get("key", NULL), fields.get("value") or fields.get("val", NULL)) for fields in nodes)


def _hash_map(heap: Heap, fields: Fields) -> Contents:
    table = fields["table"]
    slots = 0 if table.is_null else heap.length(table)

    def walk(first: int = 0, stop: int = slots) -> Iterator[Entry]:
        return (
            entry for node in heap.elements(table, first, stop) for entry in _map_chain(heap, node, "next")
        )

    def bucket(hash_code: int) -> Iterator[Entry]:
        slot = (hash_code ^ hash_code >> 16) & (slots - 1)
        return walk(slot, slot + 1) if slots else iter(())

    def entries_from(start: int) -> Iterator[Entry]:
        return islice(_map_chain(heap, fields["head"], "after") if "head" in fields else walk(), start, None)

    length = _either(fields, "size", "baseCount").id
    if not (cells := fields.get("counterCells", NULL)).is_null:
        counted = (cell for cell in heap.elements(cells, 0, heap.length(cells)) if not cell.is_null)
        length += sum(heap.named_values(cell)["value"].id for cell in counted)
    return Contents(length, True, entries_from, bucket)


def _tree_map(heap: Heap, fields: Fields) -> Contents:
    def walk(node: Value, depth: int = 0) -> Iterator[Entry]:
        if not node.is_null and depth < 64:
            parts = heap.named_values(node)
            yield from walk(parts["left"], depth + 1)
            yield parts["key"], parts["value"]
            yield from walk(parts["right"], depth + 1)

    root = fields["root"]
    return _walked(fields["size"].id, True, lambda: walk(root))


def _linked_list(heap: Heap, fields: Fields) -> Contents:
    first = fields["first"]
    return _walked(fields["size"].id, False, lambda: ((None, n["item"]) for n in _chain(heap, first, "next")))


def _ring(heap: Heap, array: Value, head: int, length_of: Callable[[int], int]) -> Contents:
    slots = heap.length(array)

    def walk() -> Iterator[Entry]:
        for first, stop in ((head, slots), (0, head)):
            yield from ((None, item) for item in heap.elements(array, first, stop))

    return _walked(length_of(slots), False, walk)


def _alternating(heap: Heap, array: Value, length: int, *, has_gaps: bool = False) -> Contents:
    def walk() -> Iterator[Entry]:
        items = heap.elements(array, 0, heap.length(array))
        return (pair for pair in zip(items, items, strict=False) if not (has_gaps and pair[0].is_null))

    return _walked(length, True, walk)


def _one_or_two(heap: Heap, fields: Fields) -> Contents:
    second = fields["e1"]
    # A bare Object stands for "no second element".
    is_absent = second.is_null or heap.type_of(second).name == "java.lang.Object"
    return _given(False, (None, fields["e0"]), *([] if is_absent else [(None, second)]))


def _scattered(heap: Heap, fields: Fields) -> Contents:
    slots = _whole(heap, fields["elements"])
    return _walked(fields["size"].id, False, lambda: (e for e in slots.entries_from(0) if not e[1].is_null))


_READERS: dict[str, Callable[[Heap, Fields], Contents]] = {
    "java.util.ArrayList": lambda heap, f: _slice(heap, f["elementData"], f["size"].id),
    "java.util.Vector": lambda heap, f: _slice(heap, f["elementData"], f["elementCount"].id),
    "java.util.Arrays$ArrayList": lambda heap, f: _whole(heap, f["a"]),
    "java.util.concurrent.CopyOnWriteArrayList": lambda heap, f: _whole(
        heap, _either(f, "array", "elements")
    ),
    "java.util.LinkedList": _linked_list,
    "java.util.ArrayDeque": lambda heap, f: _ring(
        heap, f["elements"], f["head"].id, lambda slots: (f["tail"].id - f["head"].id) % slots
    ),
    "java.util.HashMap": _hash_map,
    "java.util.LinkedHashMap": _hash_map,
    "java.util.concurrent.ConcurrentHashMap": _hash_map,
    "java.util.TreeMap": _tree_map,
    "java.util.Collections$SingletonList": lambda heap, f: _given(False, (None, f["element"])),
    "java.util.Collections$SingletonSet": lambda heap, f: _given(False, (None, f["element"])),
    "java.util.Collections$SingletonMap": lambda heap, f: _given(True, (f["k"], f["v"])),
    "java.util.ImmutableCollections$List12": _one_or_two,
    "java.util.ImmutableCollections$Set12": _one_or_two,
    "java.util.ImmutableCollections$ListN": lambda heap, f: _whole(heap, f["elements"]),
    "java.util.ImmutableCollections$SetN": _scattered,
    "java.util.ImmutableCollections$Map1": lambda heap, f: _given(True, (f["k0"], f["v0"])),
    "java.util.ImmutableCollections$MapN": lambda heap, f: _alternating(
        heap, f["table"], f["size"].id, has_gaps=True
    ),
    "android.util.ArrayMap": lambda heap, f: _alternating(heap, f["mArray"], f["mSize"].id),
    **{
        f"{package}Empty{kind}": lambda heap, f, is_map=kind == "Map": _given(is_map)
        for package in ("java.util.Collections$", "kotlin.collections.")
        for kind in ("List", "Set", "Map")
    },
}
# The field that holds the real container, and whether only its keys count.
_WRAPPERS = {
    "java.util.HashSet": ("map", True),
    "java.util.TreeSet": ("m", True),
    "java.util.Collections$UnmodifiableCollection": ("c", False),
    "java.util.Collections$SynchronizedCollection": ("c", False),
    "java.util.Collections$UnmodifiableMap": ("m", False),
    "java.util.Collections$SynchronizedMap": ("m", False),
    "android.os.BaseBundle": ("mMap", False),
}
