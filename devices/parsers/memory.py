"""`dumpsys meminfo PACKAGE`. A figure that the device leaves out is None, never 0."""

import re
from dataclasses import dataclass

_PROCESS = re.compile(r"^\*\* MEMINFO in pid (\d{1,9}) \[(.*)\] \*\*", re.MULTILINE)
_ROW = re.compile(r"^ *([A-Za-z.][A-Za-z. ]{0,30}?)((?: +\d{1,15})+) *$", re.MULTILINE)
_COUNT = re.compile(r"([A-Za-z][A-Za-z ]{0,30}): +(\d{1,15})")


@dataclass(frozen=True)
class MemorySummary:
    """In KiB. `native_heap_kb` and `dalvik_heap_kb` are the table's PSS, and the rest its "App Summary"."""

    total_pss_kb: int | None
    total_rss_kb: int | None
    total_swap_kb: int | None
    native_heap_kb: int | None
    dalvik_heap_kb: int | None
    java_heap_kb: int | None
    native_private_kb: int | None
    code_kb: int | None
    stack_kb: int | None
    graphics_kb: int | None
    private_other_kb: int | None
    system_kb: int | None


@dataclass(frozen=True)
class Memory:
    pid: int
    process: str
    # None if the process did not answer, as when it is frozen.
    summary: MemorySummary | None
    # By row and column, such as `table["Native Heap"]["heap_alloc"]`.
    table: dict[str, dict[str, int]] | None
    objects: dict[str, int] | None


def parse_meminfo(text: str) -> list[Memory]:
    _, *parts = _PROCESS.split(text.replace("\r", ""))
    return [_memory(int(parts[at]), parts[at + 1], parts[at + 2]) for at in range(0, len(parts), 3)]


def _memory(pid: int, process: str, text: str) -> Memory:
    table = _table(text)
    figures = {name.strip(): int(value) for name, value in _COUNT.findall(_section(text, "App Summary"))}
    # Android prints the swap total under one of two names, and the other totals on the same line.
    swap = re.search(r"TOTAL SWAP (?:PSS|\(KB\)): +(\d{1,15})\s", text)

    def pss(row: str) -> int | None:
        return table.get(row, {}).get("pss_total")

    summary = MemorySummary(
        total_pss_kb=figures.get("TOTAL PSS", figures.get("TOTAL", pss("TOTAL"))),
        total_rss_kb=figures.get("TOTAL RSS"),
        total_swap_kb=int(swap[1]) if swap else None,
        native_heap_kb=pss("Native Heap"),
        dalvik_heap_kb=pss("Dalvik Heap"),
        java_heap_kb=figures.get("Java Heap"),
        native_private_kb=figures.get("Native Heap"),
        code_kb=figures.get("Code"),
        stack_kb=figures.get("Stack"),
        graphics_kb=figures.get("Graphics"),
        private_other_kb=figures.get("Private Other"),
        system_kb=figures.get("System"),
    )
    objects = {_key(name): int(value) for name, value in _COUNT.findall(_section(text, "Objects"))}
    return Memory(
        pid, process, None if summary.total_pss_kb is None else summary, table or None, objects or None
    )


def _table(text: str) -> dict[str, dict[str, int]]:
    """Its columns differ between versions, and each is named over two lines."""
    lines = text.split("\n")
    rule = next((at for at, line in enumerate(lines) if line.lstrip().startswith("------ ")), 0)
    if rule < 2:
        return {}
    names = zip(lines[rule - 2].split(), lines[rule - 1].split(), strict=False)
    columns = [f"{upper}_{lower}".lower() for upper, lower in names]
    rows: dict[str, dict[str, int]] = {}
    # The last line may be cut in the middle of a number.
    for line in lines[rule + 1 : -1]:
        if not (row := _ROW.match(line)):
            break
        rows[row[1]] = dict(zip(columns, map(int, row[2].split()), strict=False))
    return rows


def _section(text: str, title: str) -> str:
    """Up to the next title, which is indented by one space, and without a last line that was cut."""
    return re.split(r"\n \w", text.partition(f"\n {title}\n")[2].rpartition("\n")[0], maxsplit=1)[0]


def _key(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])| ", "_", name.strip()).lower()
