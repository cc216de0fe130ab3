"""From a Maestro flow to steps: its header, its commands, and the blocks that hold more of them."""

import posixpath
from collections import ChainMap
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any

from agentweb.core.errors import CommandError
from sessions_app.flows.compilation import Compilation, TooMuchError
from sessions_app.flows.errors import MistakeError
from sessions_app.flows.headers import Header
from sessions_app.flows.maestro import shapes
from sessions_app.flows.maestro.catalogue import CATALOGUE, Perform, Site
from sessions_app.flows.maestro.commands import checks, files
from sessions_app.flows.maestro.context import Context, starting_variables
from sessions_app.flows.maestro.document import (
    CHARACTERS_PER_VALUE,
    MisreadError,
    Node,
    misread,
    read_documents,
)
from sessions_app.flows.maestro.javascript.syntax import Script, check_syntax, scripts_in
from sessions_app.flows.maestro.shapes import COMMON, Computed, Shape, listing, literal
from sessions_app.flows.maestro.statements import statement_of
from sessions_app.flows.maestro.workspace import NO_ANIMATIONS_VARIABLE
from sessions_app.flows.model import ANY, MAX_RUN_STEPS, Fields, Flow, Place, Request, Running, Step, walk

_AI_COMMANDS = ("assertWithAI", "assertNoDefectsWithAI", "extractTextWithAI")
_MOST_RETRIES = 3
_MAX_NESTING = 30
_MAX_INCLUDED_VALUES = 200_000
_LAYOUT = "Begin with `appId: com.example.app`, then a line with `---`, then the list of commands."


def _refuse_rhino(name: str) -> None:
    if name.lower() == "rhino":
        raise MistakeError("Maestro no longer has the Rhino engine.", "Remove this line.")


def _variable(node: Node) -> object:
    return "" if node.value is None else shapes.scalar(may_be_undefined=True)(node)


_ENV = shapes.mapping(_variable)
_NODES = listing(lambda node: node)
_HEADER = shapes.open_record(
    "the header",
    {
        "appId": shapes.TEXT,
        "name": literal(),
        "tags": _NODES,
        "env": _ENV,
        "onFlowStart": _NODES,
        "onFlowComplete": _NODES,
        "jsEngine": literal(_refuse_rhino),
    },
)


def read_maestro(compilation: Compilation, text: str) -> None:
    flow, given = compilation.flow, compilation.scope.given
    try:
        header, commands = _parts(compilation, flow.file, text, [])
        tags = [Header(literal()(tag), *tag.place[1:]) for tag in header.get("tags", ())]
    except MisreadError as fault:
        compilation.report(fault.place, fault.mistake)
        return
    env = header.get("env", {})
    site = _with_env(
        Site(compilation, header["appId"], starting_variables(flow.file, given), (flow.file,)), env
    )
    flow.headers.by_key["tag"], flow.own_name = tags, header.get("name", "")
    flow.package = "" if ANY in (package := site.foresee(header["appId"])) else package
    flow.evaluator = lambda run: closing(Context(run, flow.file, given))
    flow.setup = _steps(site, header.get("onFlowStart", []))
    flow.steps = _steps(site, commands)
    flow.teardown = _steps(site, header.get("onFlowComplete", []))
    _add_implied_steps(flow, site, env)
    if given.validating:
        check_syntax(compilation, [*scripts_in(header), *site.scripts])


def _add_implied_steps(flow: Flow, site: Site, env: Fields) -> None:
    def implied(name: str, requests: list[Request], **more: Any) -> Step:
        return Step("action", name, requests, name, Place(flow.file, 1), name, **more)

    if env:
        flow.setup.insert(0, implied("env", [], program=lambda run: run.evaluator.define(env)))
    if shapes.is_true(site.variables.get(NO_ANIMATIONS_VARIABLE, "")):
        flow.setup.insert(
            0, implied("disableAnimations", [Request("device set animations", {"state": "off"})])
        )
    if any(
        step.operation == "startRecording" for step, _ in walk([*flow.setup, *flow.steps, *flow.teardown])
    ):
        stop = partial(_perform, files.stop_recording, {}, True)
        flow.teardown.append(
            implied("stopRecording", [], program=stop, when=lambda run: run.evaluator.recording)
        )


def _parts(compilation: Compilation, file: str, text: str, sizes: list[int]) -> tuple[Fields, list[Node]]:
    sizes.append(len(text) // CHARACTERS_PER_VALUE)
    documents = read_documents(file, text, compilation.flow.notes)
    sizes += (document.size for document in documents)
    if not documents or not isinstance(documents[0].value, dict):
        raise misread(documents[0].place if documents else Place(file, 1), "The flow has no header.", _LAYOUT)
    first = documents[0]
    header: Fields = _HEADER(first)
    if "url" in first.keys and "appId" not in header:
        raise misread(first.keys["url"], "This flow is for a web browser, not for Android.", _LAYOUT)
    if "appId" not in header or len(documents) < 2:
        raise misread(
            first.place, f"The flow has no {'commands' if 'appId' in header else 'appId'}.", _LAYOUT
        )
    if len(documents) > 2:
        raise misread(documents[2].place, "The flow has a third part.", "Remove the `---` before it.")
    return header, _NODES(documents[1])


def _with_env(site: Site, env: Fields) -> Site:
    return replace(site, variables=ChainMap({name: site.foresee(env[name]) for name in env}, site.variables))


def _steps(site: Site, nodes: list[Node]) -> list[Step]:
    steps = []
    for node in nodes:
        site.compilation.count(node.place)
        try:
            steps.append(_step(site, node))
        except MisreadError as fault:
            site.compilation.report(fault.place, fault.mistake)
    return steps


def _command_in(node: Node) -> tuple[str, Node]:
    if isinstance(node.value, str):
        return node.value, Node(node.place, None)
    if not (isinstance(node.value, dict) and node.value):
        raise misread(node.place, "A command belongs here.", "Write one such as `- tapOn: Pay`.")
    (name, fields), *others = node.value.items()
    if others:
        key = others[0][0]
        suggestion = (
            f"If it is a field of {name[:40]}, indent it further. If it is a command, put `- ` before it."
        )
        raise misread(node.keys[key], f"{key[:60]!a} stands beside the command.", suggestion)
    if name == "action":
        return literal()(fields), Node(node.place, None)
    return name, Node(node.place, None) if fields.value is None else fields


def _step(site: Site, node: Node) -> Step:
    name, written = _command_in(node)
    step = Step("block", name, [], place=node.place)
    if name in _AI_COMMANDS:
        reason = f"{name} asks a model in Maestro's cloud, which agentweb does not do."
        raise misread(node.place, reason, "Use assertVisible, assertScreenshot or copyTextFrom.")
    if build := _CONTROL.get(name):
        given = build(site, written, step)
    elif declared := CATALOGUE.get(name):
        given = declared.read(written)
        if declared.prepare:
            declared.prepare(site, written, given, step)
        step.kind = declared.kind
        step.program = partial(_perform, declared.perform, given, declared.kind in ("action", "app"))
    else:
        raise MisreadError(node.place, shapes.not_one_of("a command", name, [*CATALOGUE, *_CONTROL]))
    site.scripts.extend(scripts_in(given))
    selectors = (given.get(key, {}) for key in ("element", "from", "visible", "notVisible"))
    step.optional = given["optional"] = any(each.get("optional") for each in (given, *selectors))
    is_private = name in CATALOGUE and CATALOGUE[name].is_private
    step.name = step.statement = (given.get("label") or statement_of(name, written, is_private))[:300]
    return step


def _perform(perform: Perform, given: Fields, is_action: bool, run: Running) -> str | None:
    context: Context = run.evaluator
    context.engine.printed.clear()
    detail = perform(context, context.resolve(given))
    if is_action:
        context.acted_at = monotonic()
    return "\n".join(context.engine.printed) or detail


def _holds(condition: Fields) -> Callable[[Running], bool]:
    return lambda run: checks.holds(run.evaluator, condition)


def _read_control(site: Site, node: Node, step: Step, fields: dict[str, Shape], *needs: str) -> Fields:
    """`when` and `while`, if `fields` has them, are conditions."""
    fields |= {key: partial(checks.condition, site) for key in ("when", "while") if key in fields}
    bare = "file" if "file" in fields else ""
    given: Fields = shapes.record(step.operation, fields | COMMON, bare=bare, needs=needs)(node)
    step.when = _holds(given["when"]) if "when" in given else None
    return given


def _included(site: Site, node: Node) -> tuple[str, str]:
    """The name and the text of a file, whose path is from the folder of the flow that names it."""
    name = posixpath.normpath(posixpath.join(posixpath.dirname(node.place.file), literal()(node)))
    try:
        return name, site.compilation.read(name)
    except CommandError as fault:
        suggestion = "The path is relative to this file, and cannot hold ${…}."
        is_unread = "line" not in fault.context
        raise misread(node.place, fault.message, suggestion if is_unread else fault.remediation) from None


def _node(node: Node) -> Node:
    return node


def _fill(site: Site, node: Node, given: Fields, step: Step) -> None:
    """Gives a block its body: its own commands, or a subflow with that one's variables and hooks."""
    if ("file" in given) == ("commands" in given):
        raise misread(node.place, f"{step.operation} takes either `file` or `commands`.", "Give one of them.")
    if len(site.chain) > _MAX_NESTING:
        raise misread(node.place, f"Blocks are nested over {_MAX_NESTING} deep here.", "Flatten them.")
    header: Fields = {}
    name, commands = site.chain[-1], given.get("commands", [])
    if "file" in given:
        name, text = _included(site, given["file"])
        if name in map(posixpath.normpath, site.chain):
            raise misread(given["file"].place, f"{name} comes to include itself.", "Use `repeat` for a loop.")
        if sum(site.included) > _MAX_INCLUDED_VALUES:
            site.compilation.report(
                node.place, MistakeError("The flow's subflows are too large.", "Split it.")
            )
            raise TooMuchError
        header, commands = _parts(site.compilation, name, text, site.included)
        site.scripts.extend(scripts_in(header))
    envs = given.get("env", {}), header.get("env", {})
    site = replace(site, app=header.get("appId", site.app), chain=(*site.chain, name))
    site = _with_env(_with_env(site, envs[0]), envs[1])
    step.body = _steps(site, [*header.get("onFlowStart", []), *commands])
    step.teardown = _steps(site, header.get("onFlowComplete", []))
    step.within = lambda run: run.evaluator.scope(*envs)


def _run_flow(site: Site, node: Node, step: Step) -> Fields:
    given = _read_control(site, node, step, {"file": _node, "commands": _NODES, "env": _ENV, "when": _node})
    _fill(site, node, given, step)
    return given


def _counted(count: int | Computed, most: int) -> Callable[[Running], int]:
    return lambda run: int(min(run.evaluator.resolve(count), most))


def _repeat(site: Site, node: Node, step: Step) -> Fields:
    fields = {"commands": _NODES, "times": shapes.number(0, 2**31), "while": _node}
    given = _read_control(site, node, step, fields, "commands")
    if not given.keys() & {"times", "while"}:
        raise misread(node.place, "This repeat would never end.", "Give it `times` or `while`.")
    _fill(site, node, given, step)
    step.times = _counted(given.get("times", MAX_RUN_STEPS), MAX_RUN_STEPS)
    step.as_long_as = _holds(given["while"]) if "while" in given else None
    return given


def _retry(site: Site, node: Node, step: Step) -> Fields:
    fields = {"file": _node, "commands": _NODES, "env": _ENV, "maxRetries": shapes.number(0, 2**31)}
    given = _read_control(site, node, step, fields)
    _fill(site, node, given, step)
    step.retries = _counted(given.get("maxRetries", 1), _MOST_RETRIES)
    return given


def _run_script(site: Site, node: Node, step: Step) -> Fields:
    given = _read_control(site, node, step, {"file": _node, "env": _ENV, "when": _node}, "file")
    name, source = _included(site, given["file"])
    site.scripts.append(Script(source, Place(name, 1), is_file=True))

    def perform(context: Context, _: Fields) -> None:
        with context.scope(given.get("env", {})):
            context.evaluate(source, Place(name, 1), is_file=True)

    step.kind, step.program = "action", partial(_perform, perform, {}, True)
    return given


_CONTROL = {"runFlow": _run_flow, "repeat": _repeat, "retry": _retry, "runScript": _run_script}
