"""A session's R8 mapping. It needs no debugger, and outlasts one, since crashes are restored with it too."""

from agentweb.core.schema import CrashReport, Output
from devices.debugger.source.mapping import Mapping
from devices.debugger.source.retrace import retrace
from sessions_app.debugger.attachment import attachment_of
from sessions_app.debugger.publishing import tell_pages
from sessions_app.session.calls import SessionOrDeviceCall
from sessions_app.session.live import LiveSession

_COMPANION = "mapping"


class LoadedMapping:
    def __init__(self, name: str, mapping: Mapping) -> None:
        self.name = name
        self.mapping = mapping

    def retrace(self, report: CrashReport) -> CrashReport:
        if report.kind != "java":
            return report
        summary, *stack = retrace(self.mapping, [report.summary, *report.stack])
        return report.model_copy(update={"summary": summary, "stack": stack})

    def admit(self, call: SessionOrDeviceCall) -> None:
        pass

    def conclude(self, call: SessionOrDeviceCall, output: Output) -> None:
        pass

    def close(self) -> None:
        """Its file has no name, and goes with the last reference to it."""


def mapping_of(session: LiveSession) -> LoadedMapping | None:
    found = session.companions.get(_COMPANION)
    return found if isinstance(found, LoadedMapping) else None


def use_mapping(session: LiveSession, loaded: LoadedMapping | None) -> None:
    attachment = attachment_of(session)
    if attachment and not attachment.ending:
        attachment.debugger.use_mapping(loaded.mapping if loaded else None)
    if loaded:
        session.companions[_COMPANION], session.retrace = loaded, loaded.retrace
    else:
        session.companions.pop(_COMPANION, None)
        session.retrace = lambda report: report
    tell_pages(session.id)
