"""The JSON of values, frames and events as short lines."""

from typing import Any

from agentweb.core.schema import quoted
from devices.debugger.journal import FREQUENT, Json
from devices.debugger.show.values import Text

_FREQUENT_SHOWN = 20


def bare(name: object) -> str:
    """A name from the app, without quotes and on one line."""
    return quoted(str(name))[1:-1].replace('\\"', '"')


def value_text(value: Any) -> str:
    if not isinstance(value, dict):
        return "null" if value is None else quoted(value) if isinstance(value, Text) else bare(value)
    head = bare(value["class"].rpartition(".")[2])
    head += f"({value['length']})" if "length" in value else ""
    head += f" {value['object_id']}" if "object_id" in value else ""
    more = [f"… {value['more']} more"] if "more" in value else []
    if "items" in value:
        return f"{head} [{', '.join([*map(value_text, value['items']), *more])}]"
    parts = [f"{bare(name)}={value_text(held)}" for name, held in value.get("fields", {}).items()]
    parts += [
        f"{value_text(entry['key'])}: {value_text(entry['value'])}" for entry in value.get("entries", ())
    ]
    if parts or more:
        return f"{head} {{{', '.join(parts + more)}}}"
    return f"{head} (circular)" if value.get("circular") else head


def stack_lines(stack: Json) -> list[str]:
    lines = [_frame_line(frame) for frame in stack["frames"]]
    shown = sum(frame.get("count", 1) for frame in stack["frames"])
    return [*lines, f"… {stack['total_frames'] - shown} more"] if stack["truncated"] else lines


def _frame_line(frame: Json) -> str:
    if frame.get("filtered"):
        return f"   ({frame['count']} of coroutine plumbing)"
    place = ":".join(str(part) for part in (frame.get("source"), frame["line"]) if part not in (None, -1))
    inlined = " inlined" if frame.get("inlined") else ""
    return bare(f"#{frame['index']} {frame['class']}.{frame['method']}({place}){inlined}")


def stop_headline(stop: Json) -> str:
    where = bare(f"{stop['location']} in {stop['method']}(), thread {stop['thread']}")
    if "exception_class" in stop:
        message = f": {quoted(stop['exception_message'])}" if "exception_message" in stop else ""
        fate = f"to be caught at {bare(stop['catch_location'])}" if stop["catch_location"] else "uncaught"
        return f"Stopped by {bare(stop['exception_class'])}{message} ({fate}) at {where}"
    return f"Stopped{f' by breakpoint {number}' if (number := stop.get('breakpoint_id')) else ''} at {where}"


def stop_lines(stop: Json) -> list[str]:
    variables = [f"  {bare(local['name'])} = {value_text(local['value'])}" for local in stop["locals"]]
    return [stop_headline(stop), *variables]


def folded_event_lines(events: list[Json]) -> list[str]:
    frequent = [id(event) for event in events if event["type"] in FREQUENT]
    folded = set(frequent[:-_FREQUENT_SHOWN])
    head = (
        [f"… {len(folded)} earlier logpoint hits or condition errors; see `debug break hits`"]
        if folded
        else []
    )
    return head + [line for event in events if id(event) not in folded for line in event_lines(event)]


def event_lines(event: Json) -> list[str]:
    number = event.get("breakpoint_id")
    match event["type"]:
        case "breakpoint_hit" | "exception_hit":
            return (
                [f"Earlier, and since resumed: {stop_headline(event)}"]
                if event["resumed"]
                else stop_lines(event)
            )
        case "logpoint_hit":
            stack = [f"  {line}" for line in stack_lines(event["stack"])] if "stack" in event else []
            head = f"Logpoint {number}, hit {event['hit_count']}, {bare(event['thread'])}"
            return [f"{head}: {bare(event['message'])}", *stack]
        case "breakpoint_resolved":
            return [f"Breakpoint {number} is set at {bare(event['location'])}"]
        case "exception_breakpoint_resolved":
            return [f"Breakpoint {number} is set on {bare(event['class_pattern'])}"]
        case "breakpoint_invalid" | "breakpoint_pending":
            return [f"Breakpoint {number} is not set: {bare(event['reason'])}"]
        case "breakpoint_condition_error":
            return [bare(f"Condition {number} failed at {event['location']}: {event['error']}")]
    return [f"Disconnected ({event['reason']}): {bare(event['detail'])}"]
