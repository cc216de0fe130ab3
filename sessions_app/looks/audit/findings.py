"""An audit's findings as a caller gets them, and as a file of accepted ones names them."""

import unicodedata

from agentweb.core.schema import Done, Model, when_present
from agentweb.core.wording import counted
from devices.screen import Listing, Screen, suggest_selectors
from devices.screen.selectors import write_term
from sessions_app.looks.audit.rules import RULES, Audit, Finding, name_of

MOST_LISTED = 100


class Listed(Model):
    rule: str
    is_advice: bool
    """Its rule is wrong too often to fail a check."""
    ref: str | None
    selector: str | None
    description: str
    bounds: list[int]

    def line(self) -> str:
        rule = f"{self.rule}{' (advice)' * self.is_advice}:"
        return " ".join(
            filter(None, [self.ref, rule, self.description, self.selector and f"<- {self.selector}"])
        )


def listed(screen: Screen, findings: list[Finding], listing: Listing | None) -> list[Listed]:
    return [
        Listed(
            rule=found.rule,
            is_advice=not RULES[found.rule].fails,
            ref=listing.ref_of(found.node) if listing else None,
            selector=next(iter(suggest_selectors(screen, found.node, 1)), None),
            description=f"{name_of(found.node)} {found.detail}",
            bounds=list(found.node.bounds),
        )
        for found in findings[:MOST_LISTED]
    ]


def tally(total: int, shown: int) -> str:
    found = counted(total, "finding") if total else "No findings"
    return found + f", the first {shown} shown" * (shown < total)


def not_checked(audit: Audit) -> list[str]:
    lacks = [f"{rule}, since {why}" for rule, why in audit.skipped.items()]
    return lacks + [f"all of the screen, since {audit.screen.doubt}"] * bool(audit.screen.doubt)


class Audited(Done):
    count: int
    findings: list[Listed]
    """The first 100."""
    not_checked: list[str] | None = when_present("What could not be checked, and why.")

    def lines(self) -> list[str]:
        lines = [tally(self.count, len(self.findings)), *(each.line() for each in self.findings)]
        return lines + [f"Not checked: {lack}." for lack in self.not_checked or ()]


def audited_without_refs(audit: Audit) -> Audited:
    findings = audit.findings()
    return Audited(
        count=len(findings), findings=listed(audit.screen, findings, None), not_checked=not_checked(audit)
    )


def key_of(screen: Screen, found: Finding) -> str:
    """Its line in a file of accepted findings. One with an id stands for every row that has that id."""
    node = found.node
    if node.short_id:
        element = write_term("id", node.short_id)
    else:
        element = next(iter(suggest_selectors(screen, node, 1)), write_term("class", node.class_name))
    place = (screen.windows and screen.windows.component) or node.package
    return _plain(f"{found.rule} {place} {element}")


def _plain(line: str) -> str:
    """Lines that look the same are the same, however an editor or an app wrote their spaces and accents."""
    return unicodedata.normalize("NFC", " ".join(line.split()))


def read_accepted(content: bytes) -> set[str]:
    """Raises ValueError, with a clause that says what is wrong with the file."""
    try:
        lines = [_plain(line) for line in content.decode("utf-8-sig").splitlines()]
    except UnicodeError:
        raise ValueError("it is not UTF-8") from None
    for number, line in enumerate(lines, start=1):
        if line and not line.startswith("#") and (line.split()[0] not in RULES or len(line.split()) < 3):
            raise ValueError(f"line {number} is not RULE ACTIVITY SELECTOR, with one of {', '.join(RULES)}")
    return {line for line in lines if line and not line.startswith("#")}
