"""HAR 1.2, which browsers' developer tools and most proxies open."""

import json
from typing import Any
from urllib.parse import parse_qsl

from agentweb import __version__
from traces.models import Exchange
from traces.network import stored
from traces.network.messages import Message, Messages, reason_of
from traces.recording.story import Story
from traces.store import files

SUFFIX = ".har"


def store_har(story: Story) -> str:
    """Returns the stored file's name. It is written an entry at a time."""
    places = {step.diagnostic_id: story.place_of(step) for step in story.steps if step.diagnostic_id}
    creator = json.dumps({"name": "agentweb", "version": __version__})
    with files.scratch() as har:
        har.write(f'{{"log": {{"version": "1.2", "creator": {creator}, "entries": ['.encode())
        for count, row in enumerate(stored.of_story(story)):
            entry = _entry(row, stored.messages_of(row, story.read)) | {"_step": places.get(row.cause)}
            har.write(f"{',' * bool(count)}\n{json.dumps(entry)}".encode())
        har.write(b"\n]}}\n")
        return files.put_stream(har, "har")


def _entry(row: Exchange, messages: Messages) -> dict[str, Any]:
    request, response = messages.request, messages.response or Message()
    query = parse_qsl(row.url.partition("?")[2], keep_blank_values=True)
    return {
        "startedDateTime": row.started_at.isoformat(timespec="milliseconds"),
        "time": row.elapsed_ms or 0,
        "request": {
            "method": row.method,
            "url": row.url,
            "queryString": _pairs(query),
            **_shared(request, messages.http_version),
            **({"postData": _content(request)} if request.size else {}),
        },
        "response": {
            "status": row.status or 0,
            "statusText": reason_of(row.status or 0),
            "content": {"size": response.size, **_content(response)},
            "redirectURL": response.header("location"),
            **_shared(response, messages.http_version),
            # As Chrome marks a request that got no answer.
            **({"_error": row.error} if row.error else {}),
        },
        "cache": {},
        "timings": {"send": 0, "wait": row.elapsed_ms or 0, "receive": 0},
        "_id": row.key,
        "_stubbed": row.stubbed,
    }


def _shared(message: Message, version: str) -> dict[str, Any]:
    headers = _pairs(message.headers)
    return {
        "httpVersion": version,
        "cookies": [],
        "headers": headers,
        "headersSize": -1,
        "bodySize": message.size,
    }


def _content(message: Message) -> dict[str, str]:
    remark = {"comment": message.remark} if message.remark else {}
    return {"mimeType": message.header("content-type"), "text": message.body, **remark}


def _pairs(pairs: list[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in pairs]
