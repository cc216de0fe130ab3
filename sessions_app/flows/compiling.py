"""From a flow's text, in any dialect, to its steps."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from agentweb.core.errors import Code, CommandError
from sessions_app.flows.ad import read_ad
from sessions_app.flows.aea import read_script
from sessions_app.flows.compilation import Compilation, TooMuchError
from sessions_app.flows.errors import Problem, invalid
from sessions_app.flows.json_tasks import read_task
from sessions_app.flows.model import Dialect, Flow, Place
from sessions_app.flows.reading import MAX_FLOW_BYTES, dialect_of, too_large
from sessions_app.flows.variables import Scope, Variables


def _read_maestro(compilation: Compilation, text: str) -> None:
    from sessions_app.flows.maestro.reader import read_maestro

    read_maestro(compilation, text)


_READERS = {"aea": read_script, "ad": read_ad, "json": read_task, "maestro": _read_maestro}


def compile_flow(
    name: str,
    text: str,
    variables: Variables | None = None,
    includes: Mapping[str, str] | Callable[[str], str] | None = None,
    dialect: Dialect | None = None,
) -> Flow:
    """Raises one error that lists every mistake. `includes` gives an included file's text by its name."""
    if len(text) > MAX_FLOW_BYTES:
        raise too_large(name)
    flow = Flow(name, dialect or dialect_of(name))
    scope = Scope(variables or Variables(), name)
    compilation = Compilation(flow, scope, includes if callable(includes) else partial(_sent, includes or {}))
    with suppress(TooMuchError):
        _READERS[flow.dialect](compilation, text.removeprefix("\ufeff"))
    problems = sorted(compilation.problems, key=lambda each: (each.place.file != name, each.place))
    if not (problems or flow.steps or flow.final_checks):
        problems = [Problem(Place(name, 1), "The flow has no step and no check.", "Add one.")]
    if problems:
        hidden = [each.without(scope.secrets) for each in problems]
        raise invalid(hidden, is_json=flow.dialect == "json")
    flow.description = flow.description or flow.headers.desc
    flow.secrets = scope.secrets
    return flow


def _sent(includes: Mapping[str, str], name: str) -> str:
    if name not in includes:
        raise CommandError(Code.FILE_NOT_FOUND, f"{name} was not sent.", "Give its text in `includes`.")
    return includes[name].removeprefix("\ufeff")
