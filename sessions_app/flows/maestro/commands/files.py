"""Pictures, videos and media: the commands that read or write the caller's files."""

import posixpath
from collections.abc import Mapping
from functools import partial

from sessions_app.flows.maestro import shapes
from sessions_app.flows.maestro.catalogue import Site, declare
from sessions_app.flows.maestro.context import Context
from sessions_app.flows.maestro.document import Node, misread
from sessions_app.flows.maestro.elements import element, target_of
from sessions_app.flows.maestro.shapes import TEXT
from sessions_app.flows.maestro.workspace import OUTPUT_VARIABLE
from sessions_app.flows.model import Fields, Step


def _output(variables: Mapping[str, str], path: str, suffix: str) -> str:
    return posixpath.normpath(posixpath.join(variables.get(OUTPUT_VARIABLE, ""), path + suffix))


def _note_output(suffix: str, site: Site, node: Node, given: Fields, step: Step) -> None:
    step.save_as = _output(site.variables, site.foresee(given["path"]), suffix)


def _crop(context: Context, given: Fields) -> str | None:
    if "cropOn" not in given:
        return None
    context.run.ask("wait exists", ref=target_of(given["cropOn"]), timeout_ms=context.lookup_ms(given))
    return target_of(given["cropOn"])


@declare(
    "takeScreenshot",
    {"path": TEXT, "cropOn": element},
    kind="ui",
    bare="path",
    needs=["path"],
    prepare=partial(_note_output, ".png"),
)
def take_screenshot(context: Context, given: Fields) -> None:
    path = _output(context.variables, given["path"], ".png")
    taken = context.run.ask("ui screenshot", crop=_crop(context, given), save_as=path)
    context.pictures[path] = taken["file"]


def _baseline_paths(variables: Mapping[str, str], folder: str, written: str) -> list[str]:
    """In Maestro's order: beside the flow, in takeScreenshot's folder, in the working directory."""
    name = written if written.lower().endswith(".png") else f"{written}.png"
    paths = (posixpath.join(folder, name), _output(variables, name, ""), name)
    return [*map(posixpath.normpath, paths)]


def _note_baselines(site: Site, node: Node, given: Fields, step: Step) -> None:
    given["folder"] = posixpath.dirname(step.place.file)
    paths = _baseline_paths(site.variables, given["folder"], site.foresee(given["path"]))
    site.compilation.flow.possible_files.update(paths)


@declare(
    "assertScreenshot",
    {"path": TEXT, "thresholdPercentage": shapes.number(0.001, 100, whole=False), "cropOn": element},
    kind="check",
    bare="path",
    needs=["path"],
    prepare=_note_baselines,
)
def assert_screenshot(context: Context, given: Fields) -> None:
    paths = _baseline_paths(context.variables, given["folder"], given["path"])
    known = {**context.run.files, **context.pictures}
    path = next((each for each in paths if each in known), paths[0])
    context.run.ask(
        "expect screenshot",
        name=path,
        baselines=".",
        files={path: known[path]} if path in known else {},
        metric="rgb",
        tolerance=100 - given.get("thresholdPercentage", 95),
        bars=True,
        crop=_crop(context, given),
    )


@declare("startRecording", {"path": TEXT}, bare="path", needs=["path"], prepare=partial(_note_output, ".mp4"))
def start_recording(context: Context, given: Fields) -> None:
    context.run.ask("reliability record start")
    context.recording = _output(context.variables, given["path"], ".mp4")


@declare("stopRecording")
def stop_recording(context: Context, given: Fields) -> str | None:
    path, context.recording = context.recording, None
    if path is None:
        return "nothing was being recorded"
    context.run.ask("reliability record stop", save_as=path)
    return None


def _note_media(site: Site, node: Node, given: Fields, step: Step) -> None:
    if not given["files"]:
        raise misread(node.place, "No file is named.", "List each on a line that begins with `- `.")
    given["files"] = [site.compilation.file(step.place, written) for written in given["files"]]


@declare(
    "addMedia",
    {"files": shapes.listing(shapes.literal())},
    bare="files",
    needs=["files"],
    prepare=_note_media,
)
def add_media(context: Context, given: Fields) -> None:
    for path in given["files"]:
        context.run.ask("file add-media", local_path=path)
