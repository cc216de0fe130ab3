import pytest

from agentweb.core.errors import CommandError
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.variables import Variables
from tests.support.server import ROOT
from tests.traces.support import unique

EXAMPLES = ROOT / "examples"


def requests_of(name, text, includes=None, **values):
    flow = compile_flow(name, text, Variables(values), includes)
    return [tuple(request) for step in [*flow.steps, *flow.final_checks] for request in step.requests]


def refusal_of(name, text, variables=None, includes=None):
    with pytest.raises(CommandError) as refused:
        compile_flow(name, text, variables, includes)
    return refused.value


def problems_of(name, text, variables=None, includes=None):
    """Each as its line, its column, and all that it says."""
    problems = refusal_of(name, text, variables, includes).context["problems"]
    assert all(each["suggestion"] for each in problems)
    return [(each["line"], each["column"], f"{each['message']} {each['suggestion']}") for each in problems]


def run(session, script, suffix=".aea", **fields):
    """Under a name of its own, since the inbox and the histories are shared with other tests."""
    return session("task script run", script=script, **{"source_name": unique("flow") + suffix} | fields)


def passes(session, script, suffix=".aea", **fields):
    ran = run(session, script, suffix, **fields)
    assert (ran.exit_code, ran.json.get("verdict")) == (0, "passed"), ran.json.get("error")
    return ran


def written(folder, **texts):
    """`a_aea="…"` writes a.aea. Returns the first file's path."""
    paths = [folder / ".".join(name.rsplit("_", 1)) for name in texts]
    for path, text in zip(paths, texts.values(), strict=True):
        path.write_text(text)
    return str(paths[0])


def keys_pressed(phone):
    return [received.key_code for received in phone.inputs if received.kind == "key"]
