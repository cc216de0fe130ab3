"""`artifact screenshot`, `save-snapshot` and `bundle`."""

import json
from typing import Any

from agentweb.core.errors import CommandError
from agentweb.core.table import Where, command
from sessions_app.session.calls import SessionCall, SessionInput
from sessions_app.ui.codes import ArtifactCode
from sessions_app.ui.commands.screenshots import Screenshot, ScreenshotInput, Stored, screenshot
from traces.history.archive import bundle_zip
from traces.models import facts_of
from traces.store import files


@command("artifact screenshot", "/artifacts/screenshot", where=Where.LANE)
def save_screenshot(call: SessionCall, args: ScreenshotInput) -> Screenshot:
    """The same as `ui screenshot`."""
    return screenshot(call, args)


class SavedSnapshot(Stored):
    session_id: str
    snapshot_generation: int

    def headline(self) -> str:
        return f"saved generation {self.snapshot_generation}"


@command("artifact save-snapshot", "/artifacts/save_snapshot", where=Where.LANE)
def save_snapshot(call: SessionCall, args: SessionInput) -> SavedSnapshot:
    """Save the latest snapshot as JSON. It does not look at the screen again."""
    listing = call.generations.latest()
    if listing is None:
        raise CommandError(
            ArtifactCode.NO_SNAPSHOT, "There is no snapshot to save.", "Run `agentweb ui snapshot`."
        )
    content = {
        "schema_version": 2,
        "session_id": call.session.id,
        "generation": listing.generation,
        "device": facts_of(call.phone.device),
        "context": listing.screen.context_json(),
        "elements": listing.elements_json(),
    }
    reply = SavedSnapshot(session_id=call.session.id, snapshot_generation=listing.generation)
    reply.store(call, json.dumps(call.secrets.mask_json(content), indent=2).encode(), "json")
    return reply


class Bundled(Stored):
    session_id: str
    bundle_id: str
    file_name: str
    mismatch: bool
    """The screen was changing, so the screenshot and the tree may differ."""
    missing: dict[str, Any]
    """Why a part could not be had, by the part's name."""

    def lines(self) -> list[str]:
        return [*super().lines(), f"See {self.url}"]

    def headline(self) -> str:
        return f"made bundle {self.bundle_id}"


@command("artifact bundle", "/artifacts/debug_bundle", where=Where.LANE, in_history=False)
def bundle(call: SessionCall, args: SessionInput) -> Bundled:
    """Gather the screen, its tree, the last steps, the log and the app's build in one zip."""
    made = call.make_bundle()
    written = bundle_zip.store_bundle(made)
    reply = Bundled(
        session_id=call.session.id,
        bundle_id=made.key,
        file=written.file,
        file_name=bundle_zip.bundle_name(made),
        mismatch=made.mismatch,
        missing=made.missing,
        url=made.url,
    )
    reply.path = files.path_for(call.caller, reply.file)
    notes = [f"No {part}: {why}" for part, why in made.missing.items()]
    notes += ["The screen was changing, so the screenshot and the tree may differ."] * made.mismatch
    reply.warning = " ".join(filter(None, [*notes, written.warning])) or None
    return reply
