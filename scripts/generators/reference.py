"""Writes docs/commands.md and docs/errors.md."""

from agentweb.cli.arguments import JSON, options_of
from agentweb.cli.help import flags_of, usage
from agentweb.client.table import load_specs
from agentweb.core.errors import every_code
from agentweb.core.schema import Output
from agentweb.core.table import COMMANDS, Command

_GENERATED = "<!-- Written by scripts/generate from the command table. Do not edit. -->"


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


def command_reference() -> str:
    specs = load_specs()
    lines = [_GENERATED, "", "# Commands", ""]
    lines += [
        "Every command takes `--json` and `--help`. [The API](api.md) says what all routes and replies share."
    ]
    for name, spec in specs.items():
        lines += ["", f"## {name}", "", spec["summary"], "", f"`{usage(name, specs)}`"]
        command = COMMANDS.get(name)
        if command:
            lines[-1] += f" · `{command.method} /api/v1{command.route}`"
            lines[-1] += f" or `{command.also_at}`" if command.also_at else ""
        rows = [(a["field"].upper(), a["field"], a["help"]) for a in spec["arguments"]]
        rows += [
            (flags_of(o), o["field"], o["help"]) for o in options_of(spec) if o["help"] and o is not JSON
        ]
        if rows:
            in_request = command.input_type.model_fields if command else {}
            lines += ["", "| CLI | Field | Meaning |", "|---|---|---|"]
            lines += [
                f"| `{form}` | {f'`{f}`' * (f in in_request)} | {_cell(text)} |" for form, f, text in rows
            ]
        if command and (own := _reply_fields(command)):
            lines += ["", f"Reply: {', '.join(f'`{field}`' for field in own)}."]
    return "\n".join(lines) + "\n"


def _reply_fields(command: Command) -> list[str]:
    fields = command.output_type.model_fields.items()
    return [field.serialization_alias or name for name, field in fields if name not in Output.model_fields]


def error_reference() -> str:
    lines = [_GENERATED, "", "# Errors", ""]
    lines += [
        "Exit code 3 means undetermined: the tool could not look or act, which says nothing about the app."
    ]
    lines += ["", "| Code | HTTP | Exit | Meaning |", "|---|---|---|---|"]
    lines += [
        f"| `{c.wire_name}` | {c.http_status} | {c.exit_code.value} | {c.meaning} |" for c in every_code()
    ]
    return "\n".join(lines) + "\n"
