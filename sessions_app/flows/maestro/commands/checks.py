"""Assertions, waits, and the conditions of `when` and `while`."""

from functools import partial

from sessions_app.flows.maestro import elements, shapes
from sessions_app.flows.maestro.catalogue import Site, declare
from sessions_app.flows.maestro.context import LOOKUP_MS, ONE_LOOK_MS, OPTIONAL_LOOKUP_MS, STEADY_MS, Context
from sessions_app.flows.maestro.document import Node, misread
from sessions_app.flows.maestro.elements import element, target_of
from sessions_app.flows.maestro.shapes import EXPRESSION, MILLISECONDS, TRUTH, Computed
from sessions_app.flows.model import Fields, Step, UnmetError

_WAITS = {"visible": "wait exists", "notVisible": "wait gone"}
_PLATFORM = shapes.scalar(shapes.choice("a platform", {"Android": True, "iOS": False, "Web": False}))
_CONDITION = shapes.record(
    "a condition", {"platform": _PLATFORM, "true": TRUTH, **dict.fromkeys(_WAITS, element), **shapes.COMMON}
)
_WHOLE_EXPRESSION = "Put all of it inside one ${…}, which cannot hold another $."


def condition(site: Site, node: Node) -> Fields:
    fields: Fields = _CONDITION(node)
    if not fields.keys() - shapes.COMMON.keys():
        raise misread(node.place, "The condition is empty.", "Give platform, true, visible or notVisible.")
    if (truth := shapes.entries_of(node).get("true")) and _is_always_true(truth):
        site.compilation.flow.notes.append(f"{truth.place}: This is always true. {_WHOLE_EXPRESSION}")
    return fields


def _is_always_true(node: Node) -> bool:
    """Text outside `${…}` is not evaluated, so `${A} == 1` is a text that is not "false"."""
    text = str(node.value)
    return shapes.is_true(EXPRESSION.sub("", text)) and text.lower() not in ("true", "1")


def holds(context: Context, given: Fields) -> bool:
    """A part is worked out only if those before it hold, so one for iOS may use that side's variables."""
    return all(context.resolve(given.get(key, True)) for key in ("platform", "true")) and all(
        _is_seen(context, command, target_of(context.resolve(given[key])))
        for key, command in _WAITS.items()
        if key in given
    )


def _is_seen(context: Context, command: str, target: str) -> bool:
    """A screen that cannot tell yet gets more time, even if the condition's own has been used up."""
    timeout_ms = context.patience_ms(OPTIONAL_LOOKUP_MS, ONE_LOOK_MS)
    verdict = context.run.glance(command, ref=target, timeout_ms=timeout_ms).get("verdict")
    if verdict in ("passed", "failed"):
        return bool(verdict == "passed")
    return context.run.holds(command, ref=target, timeout_ms=STEADY_MS)


def _assert(command: str, context: Context, given: Fields) -> None:
    context.run.ask(command, ref=target_of(given), timeout_ms=context.patience_ms(LOOKUP_MS))


for _name, _command in (("assertVisible", "wait exists"), ("assertNotVisible", "wait gone")):
    declare(
        _name,
        elements.FIELDS,
        kind="check",
        bare="text",
        prepare=lambda site, node, given, step: elements.check_terms(node, given),
    )(partial(_assert, _command))


def _check_wait(site: Site, node: Node, given: Fields, step: Step) -> None:
    if not given.keys() & _WAITS.keys():
        raise misread(node.place, "Nothing is waited for.", "Give `visible` or `notVisible`.")


@declare(
    "extendedWaitUntil",
    {**dict.fromkeys(_WAITS, element), "timeout": MILLISECONDS},
    kind="check",
    prepare=_check_wait,
)
def extended_wait_until(context: Context, given: Fields) -> None:
    for key, command in _WAITS.items():
        if key in given:
            timeout_ms = context.patience_ms(given.get("timeout", LOOKUP_MS))
            context.run.ask(command, ref=target_of(given[key]), timeout_ms=timeout_ms)


def _check_truth(site: Site, node: Node, given: Fields, step: Step) -> None:
    written = node.value["condition"] if isinstance(node.value, dict) else node
    if _is_always_true(written):
        raise misread(written.place, "This assertion could never fail.", _WHOLE_EXPRESSION)


@declare(
    "assertTrue",
    {"condition": TRUTH},
    kind="check",
    bare="condition",
    needs=["condition"],
    prepare=_check_truth,
)
def assert_true(context: Context, given: Fields) -> None:
    if not given["condition"]:
        raise UnmetError("The condition is false.")


@declare("waitForAnimationToEnd", {"timeout": MILLISECONDS})
def wait_for_animation_to_end(context: Context, given: Fields) -> str | None:
    reply = context.run.glance("wait idle", timeout_ms=given.get("timeout", 15_000) or 1)
    return reply.get("detail")


def _note_idle_script(site: Site, node: Node, given: Fields, step: Step) -> None:
    if not isinstance(given["script"], Computed):
        site.compilation.flow.notes.append(f"{node.place}: evalScript does nothing here. {_WHOLE_EXPRESSION}")


@declare(
    "evalScript",
    {"script": shapes.scalar(may_be_undefined=True)},
    bare="script",
    needs=["script"],
    prepare=_note_idle_script,
    is_private=True,
)
def eval_script(context: Context, given: Fields) -> None:
    """Working out its field is all that it does."""
