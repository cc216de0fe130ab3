"""Runs a command on the server, and prints its reply."""

import os

from agentweb.cli import printing
from agentweb.client import sending
from agentweb.client.connection import Response
from agentweb.client.endpoint import Endpoint
from agentweb.client.table import Fields, Spec, spec_of


def run(name: str, fields: Fields) -> int:
    spec = spec_of(name)
    request = request_of(spec, fields)
    destination = _take_destination(spec, request)
    over, as_json = Endpoint().connect(), fields.get("json") or destination is not None
    if spec.get("has_progress") and os.isatty(2):
        from agentweb.cli.long_work import with_a_bar

        with with_a_bar(request):
            response = sending.send(spec, request, as_json=as_json, over=over)
    else:
        response = sending.send(spec, request, as_json=as_json, over=over)
    if destination is None or not response.is_json:
        return show(response)
    from agentweb.client.transfer import save_reply

    reply = response.json()
    lines = save_reply(reply, destination, spec.get("saves_as"))
    return printing.write_result(fields, reply, "\n".join(lines), response.exit_code)


def request_of(spec: Spec, fields: Fields) -> Fields:
    """A command line's fields as the server takes them. This uploads the files that they name."""
    request = {key: value for key, value in fields.items() if key != "json"}
    sending.use_android_serial(spec, request)
    sending.upload_files(spec, request)
    return request


def show(response: Response) -> int:
    """Prints a reply, and returns its exit code."""
    printing.write_json(response.json()) if response.is_json else printing.write(response.body)
    return response.exit_code


def _take_destination(spec: Spec, fields: Fields) -> str | None:
    """Removes from the request the options that say where to save the reply's file, and returns the place."""
    if not spec.get("has_file"):
        return None
    wanted = fields.pop("pull", False) or spec.get("always_saves")
    given = [fields.pop(field) for field in (spec.get("saves_as"), "output") if field and field in fields]
    return (given[0] or ".") if given else "." if wanted else None
