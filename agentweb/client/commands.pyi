# Written by scripts/generate from the command table. Do not edit.
# fmt: off
# ruff: noqa
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict, Unpack

from agentweb.client.table import Spec

def server_commands() -> dict[str, Spec]: ...
def method_name(command: str) -> str: ...

_Path = str | os.PathLike[str]
_Options = TypedDict("_Options", {"deadline_ms": int, "idempotency_key": str}, total=False)

_Problem = TypedDict("_Problem", {"code": str, "message": str, "context": dict[str, Any], "remediation": str})
_Holder = TypedDict("_Holder", {"name": str, "since": str, "lapses_at": str})
_DeviceEntry = TypedDict("_DeviceEntry", {"serial": str, "address": str, "worker": str, "model": str, "sdk_version": str, "is_rooted": str, "is_emulator": str, "state": str, "virtual": bool, "free": bool, "holder": NotRequired[_Holder], "taken_over_by": NotRequired[str], "remedy": NotRequired[str]})
_DeviceList = TypedDict("_DeviceList", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "devices": list[_DeviceEntry]})
_SettingState = TypedDict("_SettingState", {"name": str, "value": str | None, "original": NotRequired[str]})
_Settings = TypedDict("_Settings", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "settings": list[_SettingState]})
_Restored = TypedDict("_Restored", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "restored": dict[str, str]})
_Released = TypedDict("_Released", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "closed_sessions": list[str]})
_Target = TypedDict("_Target", {"serial": str, "session_id": str | None, "model": str, "sdk_version": int | None, "is_rooted": bool, "is_emulator": bool, "virtual": bool, "root": str | None})
_Selectors = TypedDict("_Selectors", {"target_syntax": list[str], "selector_keys": list[str], "ref_healing": bool, "coordinates": bool})
_Capabilities = TypedDict("_Capabilities", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "target": _Target, "selectors": _Selectors, "automation": dict[str, bool], "device_features": dict[str, bool], "unavailable": dict[str, str]})
_Started = TypedDict("_Started", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "session_id": str, "device_serial": str, "device_address": str, "worker": str, "generation": int})
_ArchivedTrace = TypedDict("_ArchivedTrace", {"trace_id": str, "session_id": str, "label": str | None, "kind": Literal['session', 'started', 'imported'], "trace_status": Literal['active', 'stopped'], "started_at": str, "stopped_at": str | None, "outcome": str | None, "refusals": NotRequired[list[int]], "pinned": bool, "directory": None, "url": str | None, "file": str, "file_name": str, "path": NotRequired[str], "missing_files": NotRequired[list[str]], "warning": NotRequired[str]})
_Stopped = TypedDict("_Stopped", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "session_id": str, "debugger_cleaned": bool, "trace": _ArchivedTrace | None})
_SessionEntry = TypedDict("_SessionEntry", {"session_id": str, "device_serial": str, "device_address": str, "worker": str, "owner": str, "mine": bool, "agent": str, "lapsed": bool, "generation": int, "created_at": str, "url": str | None})
_SessionList = TypedDict("_SessionList", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "sessions": list[_SessionEntry]})
_SessionInfo = TypedDict("_SessionInfo", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": str | None, "diagnostic_id": str, "session_id": str, "device_serial": str, "device_address": str, "worker": str, "owner": str, "mine": bool, "agent": str, "lapsed": bool, "generation": int, "created_at": str})
_DeviceFacts = TypedDict("_DeviceFacts", {"serial": str, "sdk": int | None, "model": str, "is_rooted": bool, "is_emulator": bool, "is_virtual": bool})
_SnapshotReply = TypedDict("_SnapshotReply", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "schema_version": int, "session_id": str, "generation": int, "timestamp_ms": int, "device": _DeviceFacts, "context": dict[str, Any], "elements": list[dict[str, Any]], "diff": NotRequired[dict[str, Any]], "incomplete": NotRequired[str], "warnings": NotRequired[list[str]]})
_Match = TypedDict("_Match", {"ref": str | None, "selector": str | None, "description": str, "bounds": list[int], "obstacle": NotRequired[str]})
_Found = TypedDict("_Found", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "generation": int, "count": int, "matches": list[_Match]})
_Got = TypedDict("_Got", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "description": str, "attributes": dict[str, Any], "value": NotRequired[Any], "selectors": list[str]})
_Screenshot = TypedDict("_Screenshot", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "file": str, "path": NotRequired[str], "serial": str, "width": int, "height": int, "virtual": bool, "pulled_path": NotRequired[str]})
_Grounding = TypedDict("_Grounding", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "file": str, "path": NotRequired[str], "session_id": str, "generation": int, "vision_required": bool, "coordinate_space": str, "screenshot_path": str | None, "screenshot_file": str | None, "selected_refs": list[str], "elements": list[dict[str, Any]], "pulled_path": NotRequired[str]})
_Listed = TypedDict("_Listed", {"rule": str, "is_advice": bool, "ref": str | None, "selector": str | None, "description": str, "bounds": list[int]})
_Audited = TypedDict("_Audited", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "count": int, "findings": list[_Listed], "not_checked": NotRequired[list[str]]})
_Acted = TypedDict("_Acted", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]]})
_Entered = TypedDict("_Entered", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]], "text_result": Literal['exact', 'changed', 'unverifiable'], "expected": NotRequired[str], "actual": NotRequired[str]})
_Clipboard = TypedDict("_Clipboard", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "text": str | None})
_Swiped = TypedDict("_Swiped", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]], "direction": NotRequired[str], "container": NotRequired[str], "bounds": NotRequired[list[int]]})
_ScrolledTo = TypedDict("_ScrolledTo", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]], "ref": str | None, "swipes": int})
_KeyboardStatus = TypedDict("_KeyboardStatus", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "visible": bool})
_Dismissed = TypedDict("_Dismissed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]], "was_shown": bool})
_ScrolledToEnd = TypedDict("_ScrolledToEnd", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]], "swipes": int})
_Slid = TypedDict("_Slid", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]], "value": NotRequired[str]})
_Waited = TypedDict("_Waited", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "verdict": Literal['passed', 'failed', 'undetermined'], "elapsed_ms": float, "detail": str, "status": Literal['done', 'timeout']})
_Done = TypedDict("_Done", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done']})
_Actual = TypedDict("_Actual", {"status": Literal['done', 'timeout'], "elapsed_ms": float, "package": NotRequired[str], "activity": NotRequired[str], "component": NotRequired[str], "error": NotRequired[_Problem]})
_Expected = TypedDict("_Expected", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "verdict": Literal['passed', 'failed', 'undetermined'], "elapsed_ms": float, "detail": str, "status": Literal['done', 'error'], "passed": bool, "assertion": str, "session_id": str, "expected": dict[str, Any], "actual": _Actual})
_ToWrite = TypedDict("_ToWrite", {"path": str, "file": str})
_Accessible = TypedDict("_Accessible", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "verdict": Literal['passed', 'failed', 'undetermined'], "elapsed_ms": float, "detail": str, "status": Literal['done', 'error'], "passed": bool, "to_write": NotRequired[_ToWrite], "findings": list[_Listed], "accepted": int, "advice": int})
_Compared = TypedDict("_Compared", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "verdict": Literal['passed', 'failed', 'undetermined'], "elapsed_ms": float, "detail": str, "status": Literal['done', 'error'], "passed": bool, "to_write": NotRequired[_ToWrite], "name": str, "profile": NotRequired[str], "baseline_path": NotRequired[str], "changes": NotRequired[list[str]], "differing_pixels": NotRequired[int], "actual_file": NotRequired[str], "baseline_file": NotRequired[str], "diff_file": NotRequired[str], "accept": NotRequired[str]})
_RequestExpected = TypedDict("_RequestExpected", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "verdict": Literal['passed', 'failed', 'undetermined'], "elapsed_ms": float, "detail": str, "status": Literal['done', 'error'], "passed": bool, "assertion": str, "session_id": str, "expected": dict[str, Any], "actual": _Actual})
_Launched = TypedDict("_Launched", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]], "package": str, "activity": str, "wait_debugger": bool, "launch_state": NotRequired[str], "startup_ms": NotRequired[int]})
_StoppedApp = TypedDict("_StoppedApp", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]], "package": str})
_Killed = TypedDict("_Killed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]], "package": str, "killed_pids": list[int], "new_pids": NotRequired[list[int]]})
_CurrentApp = TypedDict("_CurrentApp", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "session_id": str, "package": str, "activity": str | None, "component": str | None, "line": str | None, "output": str})
_Task = TypedDict("_Task", {"id": int, "activities": list[str]})
_TaskStack = TypedDict("_TaskStack", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "session_id": str, "tasks": list[_Task], "output": str})
_Installed = TypedDict("_Installed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "version_code": int | None, "version_name": str | None, "previous_version_code": int | None, "splits": list[str], "apk_path": list[str] | str, "replace": bool, "grant_permissions": bool, "allow_downgrade": bool, "elapsed_ms": float, "output": str, "build_hash": NotRequired[str], "apk_sha256": NotRequired[dict[str, str]]})
_Uninstalled = TypedDict("_Uninstalled", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "keep_data": bool, "output": str})
_AppList = TypedDict("_AppList", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "scope": str, "count": int, "packages": list[str], "output": str})
_AppInfo = TypedDict("_AppInfo", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "version_code": int | None, "version_name": str | None, "debuggable": bool, "system": bool, "splits": list[str], "pids": list[int], "output": str})
_LinkOpened = TypedDict("_LinkOpened", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]], "wait_debugger": bool, "opened": NotRequired[str], "uri": str})
_IntentOpened = TypedDict("_IntentOpened", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]], "wait_debugger": bool, "opened": NotRequired[str], "action": str | None, "data_uri": str | None, "component": str | None, "package": str | None})
_Broadcast = TypedDict("_Broadcast", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "elapsed_ms": float, "selector": NotRequired[str], "matched_selector": NotRequired[str], "points": NotRequired[list[list[int]]], "settled": NotRequired[bool], "changed": NotRequired[bool], "generation": NotRequired[int], "diff": NotRequired[dict[str, Any]], "requests": NotRequired[list[dict[str, Any]]], "result_code": int, "result_data": NotRequired[str]})
_Resolved = TypedDict("_Resolved", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "session_id": str, "action": str | None, "data_uri": str | None, "component": str | None, "package": str | None, "resolved": bool, "resolved_component": str | None, "output": str})
_Batched = TypedDict("_Batched", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done', 'error'], "completed": int, "results": list[Any]})
_TraceEntry = TypedDict("_TraceEntry", {"trace_id": str, "session_id": str, "label": str | None, "kind": Literal['session', 'started', 'imported'], "trace_status": Literal['active', 'stopped'], "started_at": str, "stopped_at": str | None, "outcome": str | None, "refusals": NotRequired[list[int]], "pinned": bool, "directory": None, "url": str | None})
_Traces = TypedDict("_Traces", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "traces": list[_TraceEntry]})
_Shown = TypedDict("_Shown", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": str | None, "diagnostic_id": str, "status": Literal['done'], "trace_id": str, "session_id": str, "label": str | None, "kind": Literal['session', 'started', 'imported'], "trace_status": Literal['active', 'stopped'], "started_at": str, "stopped_at": str | None, "outcome": str | None, "refusals": NotRequired[list[int]], "pinned": bool, "directory": None, "step_count": int, "steps": list[dict[str, Any]], "detail": NotRequired[dict[str, Any]], "comments": list[dict[str, Any]]})
_Compared2 = TypedDict("_Compared2", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "trace_id": str, "baseline_id": str, "differs": bool, "why": str | None, "step": dict[str, Any] | None, "baseline_step": dict[str, Any] | None, "tree_diff": list[str], "file": NotRequired[str], "path": NotRequired[str], "pulled_path": NotRequired[str]})
_Exported = TypedDict("_Exported", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "path": str | None, "format": str, "markdown": NotRequired[str], "file": str, "file_name": str, "is_folder": NotRequired[bool], "output_path": NotRequired[str], "missing_files": NotRequired[list[str]], "pulled_path": NotRequired[str]})
_Imported = TypedDict("_Imported", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": str | None, "diagnostic_id": str, "status": Literal['done'], "trace_id": str, "session_id": str, "label": str | None, "kind": Literal['session', 'started', 'imported'], "trace_status": Literal['active', 'stopped'], "started_at": str, "stopped_at": str | None, "outcome": str | None, "refusals": NotRequired[list[int]], "pinned": bool, "directory": None, "step_count": int, "bundle_id": NotRequired[str], "failure_id": NotRequired[str], "missing_files": NotRequired[list[str]]})
_Pinned = TypedDict("_Pinned", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "trace_id": str, "pinned": bool})
_Freed = TypedDict("_Freed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "dry_run": bool, "traces": int, "files": int, "bytes_freed": int, "bytes_kept": int, "unknown_files": int, "unknown_bytes": int})
_FailureEntry = TypedDict("_FailureEntry", {"failure_id": str, "kind": str, "app": str | None, "title": str, "failure_status": str, "reopened": bool, "assignee": str | None, "count": int, "first_seen": str, "last_seen": str, "url": str})
_Failures = TypedDict("_Failures", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "total": int, "failures": list[_FailureEntry]})
_Updated = TypedDict("_Updated", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "failure": _FailureEntry})
_Commented = TypedDict("_Commented", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "comment": dict[str, Any]})
_FailureShown = TypedDict("_FailureShown", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "failure": _FailureEntry | None, "bundle": dict[str, Any], "comments": list[dict[str, Any]], "summary": str})
_CapturingDevice = TypedDict("_CapturingDevice", {"serial": str, "model": str | None, "sdk": int | None, "is_emulator": bool, "is_virtual": bool, "fingerprint": str})
_ApkHashes = TypedDict("_ApkHashes", {"name": str, "built": str | None, "installed": str | None})
_ChainStep = TypedDict("_ChainStep", {"name": str, "outcome": Literal['passed', 'failed', 'undetermined', 'not-run'], "detail": str, "elapsed_ms": int})
_Chain = TypedDict("_Chain", {"version": int, "evidence_id": str, "captured_at": str, "captured_by": str, "device": _CapturingDevice, "package": str, "version_code": int, "version_name": str | None, "build_hash": str, "apks": list[_ApkHashes], "old_pids": list[int], "pid": int | None, "component": str | None, "deeplink": str | None, "route": str, "route_bounds": list[int] | None, "screen_size": list[int] | None, "blacked_out": bool, "files": dict[str, str], "steps": list[_ChainStep]})
_Captured = TypedDict("_Captured", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done', 'error'], "verdict": Literal['passed', 'failed', 'undetermined'], "evidence_id": str, "chain": _Chain, "scope": NotRequired[str], "seal": NotRequired[str], "file": NotRequired[str], "path": NotRequired[str], "output_path": NotRequired[str], "export_path": NotRequired[str], "pulled_path": NotRequired[str]})
_CaptureEntry = TypedDict("_CaptureEntry", {"evidence_id": str, "verdict": Literal['passed', 'failed', 'undetermined'], "package": str, "build_hash": str, "route": str, "pinned": bool, "created_at": str, "url": str})
_CaptureList = TypedDict("_CaptureList", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "captures": list[_CaptureEntry]})
_ExportedEvidence = TypedDict("_ExportedEvidence", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "evidence_id": str, "seal": str, "file": str, "file_name": str, "output_path": NotRequired[str], "pulled_path": NotRequired[str]})
_PinnedCapture = TypedDict("_PinnedCapture", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "evidence_id": str, "pinned": bool})
_MeasurementEntry = TypedDict("_MeasurementEntry", {"measurement_id": str, "span": str, "label": str, "package": str, "build_hash": str, "version_code": int | None, "version_name": str, "serial": str, "virtual": bool, "flow": str, "runs": int, "avg_ms": float, "min_ms": float, "max_ms": float, "median_ms": float, "p95_ms": float, "samples": list[float], "created_at": str})
_MeasurementList = TypedDict("_MeasurementList", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "measurements": list[_MeasurementEntry]})
_ComparedSpans = TypedDict("_ComparedSpans", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done', 'error'], "span": str, "baseline": _MeasurementEntry, "candidate": _MeasurementEntry, "finding": Literal['faster', 'slower', 'noise', 'too-few'], "shift_ms": float, "shift_percent": float | None, "interval_ms": list[float] | None, "confidence": float, "verdict": NotRequired[Literal['passed', 'failed', 'undetermined']]})
_Status = TypedDict("_Status", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['not_attached', 'attached', 'disconnected', 'unresponsive'], "session_id": str, "package": NotRequired[str], "process_name": NotRequired[str], "pid": NotRequired[int], "local_port": None, "vm": NotRequired[str], "vm_name": NotRequired[str], "vm_version": NotRequired[str], "threads": NotRequired[int], "thread_count": NotRequired[int], "suspended": NotRequired[bool], "keep_suspended": NotRequired[bool], "stopped": NotRequired[list[dict[str, Any]]], "mapping": NotRequired[str], "reason": NotRequired[str], "detail": NotRequired[str], "remediation": NotRequired[str]})
_Detached = TypedDict("_Detached", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['detached'], "session_id": str})
_Pong = TypedDict("_Pong", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "session_id": str, "bridge": dict[str, Any], "vm_ms": NotRequired[float]})
_MappingLoaded = TypedDict("_MappingLoaded", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['loaded'], "path": str, "class_count": int, "member_count": int})
_MappingCleared = TypedDict("_MappingCleared", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['cleared']})
_BreakAdded = TypedDict("_BreakAdded", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['set', 'pending'], "breakpoint_id": int, "class_pattern": str, "reason": NotRequired[str], "line": int, "location": NotRequired[str], "locations": NotRequired[list[str]], "condition": NotRequired[str], "log_message": NotRequired[str], "capture_stack": NotRequired[bool], "stack_max_frames": NotRequired[int]})
_ExceptionAdded = TypedDict("_ExceptionAdded", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['set', 'pending'], "breakpoint_id": int, "class_pattern": str, "reason": NotRequired[str], "caught": bool, "uncaught": bool})
_Removed = TypedDict("_Removed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['removed'], "breakpoint_id": int})
_BreakList = TypedDict("_BreakList", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['not_attached', 'attached', 'disconnected', 'unresponsive'], "count": int, "breakpoints": list[dict[str, Any]]})
_ExceptionList = TypedDict("_ExceptionList", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['not_attached', 'attached', 'disconnected', 'unresponsive'], "count": int, "exception_breakpoints": list[dict[str, Any]]})
_Events = TypedDict("_Events", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['not_attached', 'attached', 'disconnected', 'unresponsive'], "count": int, "buffer_count": int, "drained": bool, "dropped": NotRequired[int], "events": list[dict[str, Any]]})
_Hits = TypedDict("_Hits", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['not_attached', 'attached', 'disconnected', 'unresponsive'], "count": int, "buffer_count": int, "hits": list[dict[str, Any]]})
_Observed = TypedDict("_Observed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "session_id": str, "device_serial": str, "app": dict[str, Any], "debug": dict[str, Any], "events": dict[str, Any], "logpoints": dict[str, Any], "stack": dict[str, Any], "snapshot": dict[str, Any]})
_Resumed = TypedDict("_Resumed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['resumed'], "scope": Literal['all', 'thread'], "thread": NotRequired[str], "resumed": list[str]})
_Threads = TypedDict("_Threads", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "threads": list[dict[str, Any]], "total_threads": int, "shown_threads": int, "truncated": bool})
_Stack = TypedDict("_Stack", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "thread": str, "frames": list[dict[str, Any]], "frame_count": int, "total_frames": int, "shown_frames": int, "max_frames": int, "truncated": bool})
_Inspected = TypedDict("_Inspected", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "thread": str, "frame_index": int, "token_usage_estimate": int, "truncated": bool, "variable_path": str, "value": Any})
_Evaluated = TypedDict("_Evaluated", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "thread": str, "frame_index": int, "token_usage_estimate": int, "truncated": bool, "expression": str, "result": Any})
_Avds = TypedDict("_Avds", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "count": int, "avds": list[str], "output": str})
_Started2 = TypedDict("_Started2", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "avd_name": str, "pid": int, "wait_boot": bool, "elapsed_ms": float, "log_file": NotRequired[str], "output": str})
_Stopped2 = TypedDict("_Stopped2", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "output": str})
_SnapshotSaved = TypedDict("_SnapshotSaved", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "snapshot": str})
_SnapshotRestored = TypedDict("_SnapshotRestored", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "snapshot": str, "restart": bool})
_Pushed = TypedDict("_Pushed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": NotRequired[str], "remote": str, "size_bytes": int, "count": int, "elapsed_ms": float, "path": str})
_PulledFile = TypedDict("_PulledFile", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": NotRequired[str], "remote": str, "size_bytes": int, "count": int, "elapsed_ms": float, "file": str, "file_name": str, "is_folder": bool, "path": NotRequired[str], "pulled_path": NotRequired[str]})
_FileEntry = TypedDict("_FileEntry", {"path": str, "name": str, "kind": str, "type_raw": str, "size_bytes": int, "uid": int, "gid": int, "mode": str, "mtime_epoch": int})
_Found2 = TypedDict("_Found2", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "path": str, "kind": str, "name": NotRequired[str], "max_depth": NotRequired[int], "count": int, "results": list[_FileEntry], "output": str})
_SavedSnapshot = TypedDict("_SavedSnapshot", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "file": str, "path": NotRequired[str], "session_id": str, "snapshot_generation": int, "pulled_path": NotRequired[str]})
_Bundled = TypedDict("_Bundled", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "file": str, "path": NotRequired[str], "session_id": str, "bundle_id": str, "file_name": str, "mismatch": bool, "missing": dict[str, Any], "pulled_path": NotRequired[str]})
_Logs = TypedDict("_Logs", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "file": str, "path": NotRequired[str], "line_count": int, "output": NotRequired[str], "cursor": NotRequired[str], "pulled_path": NotRequired[str]})
_Posted = TypedDict("_Posted", {"package": str, "title": str, "text": str, "actions": list[str]})
_Notifications = TypedDict("_Notifications", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "notifications": list[_Posted]})
_Surface = TypedDict("_Surface", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "surface": str, "state": str, "output": str, "opened": NotRequired[str]})
_PermissionEntry = TypedDict("_PermissionEntry", {"permission": str, "granted": bool | None, "source": str})
_Permissions = TypedDict("_Permissions", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "count": int, "permissions": list[_PermissionEntry], "output": str})
_PermissionSet = TypedDict("_PermissionSet", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "permission": str, "granted": bool, "output": str})
_Started3 = TypedDict("_Started3", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "proxy": str, "installed": NotRequired[str]})
_Stopped3 = TypedDict("_Stopped3", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "request_count": int, "proxy": str})
_Authority = TypedDict("_Authority", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "file": str, "file_name": str, "certificate": str, "instructions": str, "output_path": NotRequired[str], "pulled_path": NotRequired[str]})
_Stubbed = TypedDict("_Stubbed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "stub_id": str, "description": str})
_Unstubbed = TypedDict("_Unstubbed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "removed": list[str]})
_Entry = TypedDict("_Entry", {"id": str, "method": str, "url": str, "outcome": Literal['ok', 'failed', 'pending'], "http_status": NotRequired[int], "error": NotRequired[str], "elapsed_ms": NotRequired[float], "stubbed": NotRequired[bool], "step": NotRequired[int]})
_StubEntry = TypedDict("_StubEntry", {"stub_id": str, "description": str, "hits": int})
_Listed2 = TypedDict("_Listed2", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "is_capturing": bool, "total": int, "requests": list[_Entry], "stubs": list[_StubEntry]})
_Message = TypedDict("_Message", {"headers": list[list[str]], "body": str, "size": int, "is_cut": bool})
_Shown2 = TypedDict("_Shown2", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "http_version": str, "request": _Message, "response": _Message | None, "entry": _Entry, "hint": NotRequired[str]})
_Exported2 = TypedDict("_Exported2", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "file": str, "file_name": str, "output_path": NotRequired[str], "pulled_path": NotRequired[str]})
_Meminfo = TypedDict("_Meminfo", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "output": str, "pid": int, "summary": Any, "table": dict[str, dict[str, int]] | None, "objects": dict[str, int] | None})
_Gfxinfo = TypedDict("_Gfxinfo", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "output": str, "pid": int, "summary": Any, "framestats": Any | None})
_ProcessState = TypedDict("_ProcessState", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "output": str, "pid": int, "oom_score_adj": str | None, "ps": str, "process_state": str | None, "state": str | None, "threads": int | None, "rss_kb": int | None})
_Background = TypedDict("_Background", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "output": str, "appops": str, "standby_bucket": str | None, "run_in_background": str | None, "bucket": str | None})
_Jobs = TypedDict("_Jobs", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "output": str, "jobs": list[Any]})
_Listing = TypedDict("_Listing", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "output": str, "path": str})
_Kept = TypedDict("_Kept", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "file": str, "file_name": str, "path": NotRequired[str], "size_bytes": int, "is_folder": bool, "virtual": bool, "elapsed_ms": float, "pulled_path": NotRequired[str]})
_Traced = TypedDict("_Traced", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "file": str, "file_name": str, "path": NotRequired[str], "size_bytes": int, "is_folder": bool, "virtual": bool, "elapsed_ms": float, "remote_path": str, "duration_seconds": int, "categories": str, "pulled_path": NotRequired[str]})
_Sampled = TypedDict("_Sampled", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "file": str, "file_name": str, "path": NotRequired[str], "size_bytes": int, "is_folder": bool, "virtual": bool, "elapsed_ms": float, "package": str, "pid": int, "remote_path": str, "duration_seconds": int, "report_file": str | None, "report_path": NotRequired[str], "samples": int | None, "hottest": list[str], "pulled_path": NotRequired[str]})
_HeapDumped = TypedDict("_HeapDumped", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "file": str, "file_name": str, "path": NotRequired[str], "size_bytes": int, "is_folder": bool, "virtual": bool, "elapsed_ms": float, "package": str, "pid": int, "remote_path": NotRequired[str], "pulled_path": NotRequired[str]})
_Exits = TypedDict("_Exits", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "output": str, "exits": list[Any]})
_Events2 = TypedDict("_Events2", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "pattern": str, "package": str | None, "line_count": int, "total_lines": int, "output": str})
_DropboxEntry = TypedDict("_DropboxEntry", {"time": str, "tag": str, "size_bytes": int | None, "text": str, "report": Any | None})
_DropboxList = TypedDict("_DropboxList", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str | None, "entries": list[_DropboxEntry], "output": str})
_DropboxPrint = TypedDict("_DropboxPrint", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "tag": str, "count": int, "entries": list[_DropboxEntry], "output": str})
_Crashes = TypedDict("_Crashes", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str | None, "reports": list[Any]})
_LastAnr = TypedDict("_LastAnr", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "has_anr": bool, "time": str | None, "reason": str | None, "report": Any | None, "output": str})
_Profile = TypedDict("_Profile", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "since": str | None, "include_raw": bool, "sections": dict[str, dict[str, Any]], "output": str})
_ReportFile = TypedDict("_ReportFile", {"name": str, "report": Any})
_PulledReports = TypedDict("_PulledReports", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "file": str, "file_name": str, "path": NotRequired[str], "size_bytes": int, "is_folder": bool, "virtual": bool, "elapsed_ms": float, "count": int, "reports": list[_ReportFile], "pulled_path": NotRequired[str]})
_Compiled = TypedDict("_Compiled", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "output": str, "mode": str, "compiler_filter": str | None})
_Trimmed = TypedDict("_Trimmed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "output": str, "level": str})
_Scored = TypedDict("_Scored", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "pid": int, "score": int})
_ThreadsDumped = TypedDict("_ThreadsDumped", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "package": str, "pid": int, "file": NotRequired[str], "file_name": NotRequired[str], "path": NotRequired[str], "blocking_chain": NotRequired[list[Any]], "pulled_path": NotRequired[str]})
_Filmed = TypedDict("_Filmed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "file": str, "file_name": str, "path": NotRequired[str], "size_bytes": int, "is_folder": bool, "virtual": bool, "elapsed_ms": float, "remote_path": str, "duration_seconds": int, "recorded_seconds": float, "bit_rate": int | None, "parts": int, "pulled_path": NotRequired[str]})
_RecordingStarted = TypedDict("_RecordingStarted", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "serial": str, "work_id": str, "duration_seconds": int})
_ValidTask = TypedDict("_ValidTask", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "task": dict[str, Any], "step_count": int, "verifier_count": int, "steps": list[dict[str, Any]], "verifiers": list[dict[str, Any]]})
_ValidScript = TypedDict("_ValidScript", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "source_name": str, "task": dict[str, Any], "plan": dict[str, Any]})
_Ran = TypedDict("_Ran", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done', 'failed'], "passed": bool, "verdict": Literal['passed', 'failed', 'undetermined'], "flaky": bool, "task": dict[str, Any], "label": str, "source_name": str, "run_id": str, "trace_id": str, "session_id": str, "serial": str, "elapsed_ms": float, "stop_on_failure": bool, "step_count": int, "setup": NotRequired[list[dict[str, Any]]], "pre": list[dict[str, Any]], "steps": list[dict[str, Any]], "verifiers": list[dict[str, Any]], "post": list[dict[str, Any]], "teardown": NotRequired[list[dict[str, Any]]], "failure": dict[str, Any] | None, "repairs": NotRequired[list[dict[str, Any]]], "comparison": NotRequired[dict[str, Any]], "earlier_attempts": NotRequired[list[dict[str, Any]]], "mended": NotRequired[list[dict[str, Any]]], "build": NotRequired[dict[str, Any]], "compiled_task": NotRequired[dict[str, Any]]})
_Recorded = TypedDict("_Recorded", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "script": str, "params": list[str], "file": str, "file_name": str, "output_path": NotRequired[str], "pulled_path": NotRequired[str]})
_Ending = TypedDict("_Ending", {"outcome": str, "error_code": str | None, "message": str, "screen": list[str]})
_Divergence = TypedDict("_Divergence", {"step": int, "command": str, "recorded": _Ending, "now": _Ending, "screen_diff": list[str]})
_Replayed = TypedDict("_Replayed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done', 'error'], "path": str | None, "mode": Literal['dry-run', 'run'], "until_failure": bool, "stopped_at_failure": bool, "step_count": int, "steps": list[dict[str, Any]], "divergence": NotRequired[_Divergence]})
_RunEntry = TypedDict("_RunEntry", {"run_id": str, "label": str, "outcome": str, "attempt": int, "serial": str, "trace_id": str, "started_at": str, "elapsed_ms": float, "url": str | None})
_Runs = TypedDict("_Runs", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "runs": list[_RunEntry]})
_RunStatus = TypedDict("_RunStatus", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": str | None, "diagnostic_id": str, "status": Literal['done'], "run_id": str, "label": str, "outcome": str, "attempt": int, "serial": str, "trace_id": str, "started_at": str, "elapsed_ms": float, "steps": list[dict[str, Any]], "message": NotRequired[str], "retried_as": NotRequired[str], "report": NotRequired[dict[str, Any]]})
_Cancelled = TypedDict("_Cancelled", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": str | None, "diagnostic_id": str, "status": Literal['done'], "run_id": str, "label": str, "outcome": str, "attempt": int, "serial": str, "trace_id": str, "started_at": str, "elapsed_ms": float})
_SuiteAdded = TypedDict("_SuiteAdded", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": str, "diagnostic_id": str, "status": Literal['done'], "suite_id": str})
_TraceStarted = TypedDict("_TraceStarted", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": str | None, "diagnostic_id": str, "status": Literal['done'], "trace_id": str, "session_id": str, "label": str | None, "kind": Literal['session', 'started', 'imported'], "trace_status": Literal['active', 'stopped'], "started_at": str, "stopped_at": str | None, "outcome": str | None, "refusals": NotRequired[list[int]], "pinned": bool, "directory": None})
_TraceStopped = TypedDict("_TraceStopped", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": str | None, "diagnostic_id": str, "status": Literal['done'], "trace_id": str, "session_id": str, "label": str | None, "kind": Literal['session', 'started', 'imported'], "trace_status": Literal['active', 'stopped'], "started_at": str, "stopped_at": str | None, "outcome": str | None, "refusals": NotRequired[list[int]], "pinned": bool, "directory": None, "file": str, "file_name": str, "path": NotRequired[str], "missing_files": NotRequired[list[str]], "pulled_path": NotRequired[str]})
_DeviceHealth = TypedDict("_DeviceHealth", {"worker": str, "adb_ok": bool, "u2_ok": bool, "last_check": str, "error": str | None})
_Health = TypedDict("_Health", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['ok', 'degraded'], "version": str, "pid": int, "running": bool, "active_sessions": int, "devices": dict[str, _DeviceHealth]})
_WorkEntry = TypedDict("_WorkEntry", {"work_id": str, "command": str, "subject": str, "owner": str, "state": str, "stage": str, "fraction": float | None, "elapsed_seconds": float})
_WorkList = TypedDict("_WorkList", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "work": list[_WorkEntry]})
_Cancelled2 = TypedDict("_Cancelled2", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "work": _WorkEntry})
_ArtifactEntry = TypedDict("_ArtifactEntry", {"file": str, "name": str, "kind": str, "serial": str | None, "virtual": bool, "size_bytes": int, "created_at": str, "path": NotRequired[str]})
_Artifacts = TypedDict("_Artifacts", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "artifacts": list[_ArtifactEntry]})
_Sent = TypedDict("_Sent", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "did": str, "points": NotRequired[list[list[int]]]})
_Thumbnail = TypedDict("_Thumbnail", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "jpeg_base64": str})
_ExtraLine = TypedDict("_ExtraLine", {"run": int, "ms": float, "why": str})
_Measured = TypedDict("_Measured", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done', 'error'], "verdict": Literal['passed', 'failed', 'undetermined'], "measurement": NotRequired[_MeasurementEntry], "samples": list[float], "extra_lines": list[_ExtraLine], "notes": NotRequired[list[str]], "screen": NotRequired[list[str]]})
_AccessEntry = TypedDict("_AccessEntry", {"id": str, "kind": str, "user": str, "about": str})
_Waiting = TypedDict("_Waiting", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "suspended": list[_AccessEntry]})
_Resumed2 = TypedDict("_Resumed2", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "resumed": list[_AccessEntry]})
_Audited2 = TypedDict("_Audited2", {"at": str, "kind": str, "user": str | None, "via": str, "action": str, "serial": str | None, "session_id": str | None, "about": dict[str, str], "error_code": str | None, "diagnostic_id": str | None, "count": int})
_AuditListed = TypedDict("_AuditListed", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "entries": list[_Audited2], "more": bool})
_ShareEntry = TypedDict("_ShareEntry", {"share_id": str, "bundle_id": str, "created_by": str, "expires_at": str})
_Shared = TypedDict("_Shared", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "share": _ShareEntry, "link": str})
_Shares = TypedDict("_Shares", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "shares": list[_ShareEntry]})
_ShareRevoked = TypedDict("_ShareRevoked", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "share": _ShareEntry})
_TokenEntry = TypedDict("_TokenEntry", {"token_id": str, "name": str, "user": str, "role": str, "state": str, "created_at": str, "expires_at": str, "last_used_at": str | None})
_TokenCreated = TypedDict("_TokenCreated", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "token": _TokenEntry, "secret": str})
_Tokens = TypedDict("_Tokens", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "tokens": list[_TokenEntry]})
_TokenRevoked = TypedDict("_TokenRevoked", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "token": _TokenEntry})
_Me = TypedDict("_Me", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "name": str, "role": str, "token_id": str | None})
_UserEntry = TypedDict("_UserEntry", {"name": str, "role": str, "state": str, "last_sign_in": str | None})
_Users = TypedDict("_Users", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "users": list[_UserEntry]})
_Invited = TypedDict("_Invited", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "user": _UserEntry, "link": str, "expires_at": str})
_UserChanged = TypedDict("_UserChanged", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "user": _UserEntry, "ends": list[str], "dry_run": bool})
_WebhookSet = TypedDict("_WebhookSet", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "secret": str})
_DeliveryEntry = TypedDict("_DeliveryEntry", {"delivery_id": str, "event": str, "failure_id": str | None, "state": str, "attempts": int, "result": str, "created_at": str})
_WebhookShown = TypedDict("_WebhookShown", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "address": str | None, "deliveries": list[_DeliveryEntry]})
_Resent = TypedDict("_Resent", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "queued": int})
_WebhookTested = TypedDict("_WebhookTested", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str, "status": Literal['done'], "delivery": _DeliveryEntry})
_Metrics = TypedDict("_Metrics", {"warning": NotRequired[str], "error": NotRequired[_Problem], "crashes": NotRequired[list[dict[str, Any]]], "toasts": NotRequired[list[str]], "hit": NotRequired[dict[str, Any]], "url": NotRequired[str], "diagnostic_id": str})

class Commands:
    def device_list(self, **options: Unpack[_Options]) -> _DeviceList:
        """List the attached devices, with who holds each, and the remedy for any that is not ready."""
    def device_set_animations(self, state: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Turn the system's animations on or off."""
    def device_set_stay_awake(self, state: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Keep the screen on while the device is plugged in."""
    def device_set_rotation(self, orientation: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Lock the display's orientation, or let the sensor turn it."""
    def device_set_wifi(self, state: str | None = ..., *, session_id: str | None = ..., serial: str | None = ..., enabled: bool | None = ..., force: bool = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Turn Wi-Fi on or off."""
    def device_set_mobile(self, state: str | None = ..., *, session_id: str | None = ..., serial: str | None = ..., enabled: bool | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Turn mobile data on or off."""
    def device_set_airplane_mode(self, state: str | None = ..., *, session_id: str | None = ..., serial: str | None = ..., enabled: bool | None = ..., force: bool = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Turn airplane mode on or off."""
    def device_set_doze(self, state: str | None = ..., *, session_id: str | None = ..., serial: str | None = ..., enabled: bool | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Force the device into Doze, or release it."""
    def device_set_dark_mode(self, state: str | None = ..., *, session_id: str | None = ..., serial: str | None = ..., enabled: bool | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Turn the dark theme on or off."""
    def device_set_font_scale(self, scale: float, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Make text larger or smaller."""
    def device_set_size(self, size: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Give the display another size."""
    def device_set_density(self, density: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Give the display another density."""
    def device_set_locale(self, locale: str, *, session_id: str | None = ..., serial: str | None = ..., package: str | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Set one app's language."""
    def device_set_location(self, state: str | None = ..., *, session_id: str | None = ..., serial: str | None = ..., enabled: bool | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Turn location services on or off."""
    def device_set_position(self, position: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Give apps a mock location."""
    def device_settings(self, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _Settings:
        """Show the settings, and what those that were changed used to be. With --session, changed by that one."""
    def device_restore(self, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _Restored:
        """Put back the settings that agentweb changed. With --session, only those that it changed."""
    def device_release(self, *, serial: str | None = ..., **options: Unpack[_Options]) -> _Released:
        """Close a device's sessions and end its takeover, even if its worker is down. Others' need an admin."""
    def device_capabilities(self, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _Capabilities:
        """Find out what can be done with a device, and why the rest cannot."""
    def session_start(self, *, device_serial: str | None = ..., free: bool = ..., wait: bool = ..., timeout_ms: int | None = ..., sdk: int | None = ..., min_sdk: int | None = ..., model: str | None = ..., kind: Literal['emulator', 'physical', 'virtual'] | None = ..., worker: str | None = ..., agent: str = ..., **options: Unpack[_Options]) -> _Started:
        """Open a session on a device, and print its id."""
    def session_stop(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Stopped:
        """Close a session and free its device. Its history stays."""
    def session_list(self, **options: Unpack[_Options]) -> _SessionList:
        """List the open sessions, of every user."""
    def session_info(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _SessionInfo:
        """Show an open session. In the route, `-` stands for your only one."""
    def ui_snapshot(self, *, session_id: str | None = ..., mode: str = ..., full: bool = ..., diff: bool = ..., scope: str | None = ..., bounds: bool = ..., ocr: bool = ..., interactive: bool = ..., depth: int | None = ..., **options: Unpack[_Options]) -> _SnapshotReply:
        """Read the screen, and give each element a ref."""
    def ui_find(self, ref: str, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Found:
        """List the elements that match, each with a ref and a selector of its own. It never acts."""
    def ui_get(self, ref: str, *, session_id: str | None = ..., attribute: str | None = ..., **options: Unpack[_Options]) -> _Got:
        """Read one element's attributes from the live screen."""
    def ui_screenshot(self, *, session_id: str | None = ..., serial: str | None = ..., crop: str | None = ..., output: _Path = ..., **options: Unpack[_Options]) -> _Screenshot:
        """Take a picture of the screen. The CLI saves it as a PNG."""
    def ui_ground(self, *, session_id: str | None = ..., refs: Sequence[str] | None = ..., screenshot: bool = ..., output: _Path = ..., **options: Unpack[_Options]) -> _Grounding:
        """Give the latest snapshot's geometry, and a picture with its refs drawn on it."""
    def ui_audit(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Audited:
        """List the screen's accessibility faults. For a saved dump, use `ui parse --audit`."""
    def action_tap(self, ref: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., timeout_ms: int = ..., force: bool = ..., at: str | None = ..., count: int = ..., interval_ms: int = ..., jitter_px: int = ..., **options: Unpack[_Options]) -> _Acted:
        """Tap an element."""
    def action_long_tap(self, ref: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., timeout_ms: int = ..., force: bool = ..., at: str | None = ..., count: int = ..., interval_ms: int = ..., jitter_px: int = ..., duration_ms: int = ..., **options: Unpack[_Options]) -> _Acted:
        """Touch an element and hold."""
    def action_double_tap(self, ref: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., timeout_ms: int = ..., force: bool = ..., at: str | None = ..., count: int = ..., interval_ms: int = ..., jitter_px: int = ..., **options: Unpack[_Options]) -> _Acted:
        """Tap an element twice in quick succession."""
    def action_set_text(self, ref: str, text: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., timeout_ms: int = ..., force: bool = ..., secret: bool = ..., **options: Unpack[_Options]) -> _Entered:
        """Replace a field's text, and read it back."""
    def action_clear(self, ref: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., timeout_ms: int = ..., force: bool = ..., **options: Unpack[_Options]) -> _Entered:
        """Empty a field."""
    def action_type(self, text: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., timeout_ms: int = ..., force: bool = ..., ref: str | None = ..., secret: bool = ..., **options: Unpack[_Options]) -> _Entered:
        """Add text at the end of a field, and read it back."""
    def action_clipboard_get(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Clipboard:
        """Print the clipboard's text."""
    def action_clipboard_set(self, text: str, *, session_id: str | None = ..., secret: bool = ..., **options: Unpack[_Options]) -> _Acted:
        """Put text on the clipboard, and read it back."""
    def action_swipe(self, direction: str | None = ..., *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., timeout_ms: int = ..., force: bool = ..., container: str | None = ..., distance: float = ..., start: str | None = ..., end: str | None = ..., duration_ms: int = ..., **options: Unpack[_Options]) -> _Swiped:
        """Swipe in a direction, or from one point to another."""
    def action_scroll(self, direction: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., timeout_ms: int = ..., force: bool = ..., container: str | None = ..., distance: float = ..., **options: Unpack[_Options]) -> _Swiped:
        """Scroll by one swipe. The direction is the finger's."""
    def action_drag(self, start: str, end: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., timeout_ms: int = ..., force: bool = ..., duration_ms: int = ..., hold_ms: int | None = ..., rest_ms: int | None = ..., **options: Unpack[_Options]) -> _Swiped:
        """Hold an element, move it, and let go."""
    def action_pinch(self, direction: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., timeout_ms: int = ..., force: bool = ..., container: str | None = ..., scale: float = ..., duration_ms: int = ..., **options: Unpack[_Options]) -> _Swiped:
        """Pinch with two fingers."""
    def action_scroll_to(self, ref: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., container: str | None = ..., towards: str | None = ..., distance: float = ..., max_swipes: int = ..., timeout_ms: int = ..., **options: Unpack[_Options]) -> _ScrolledTo:
        """Scroll until an element is in view and can be touched."""
    def action_back(self, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., **options: Unpack[_Options]) -> _Acted:
        """Press Back."""
    def action_home(self, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., **options: Unpack[_Options]) -> _Acted:
        """Press Home."""
    def action_recents(self, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., **options: Unpack[_Options]) -> _Acted:
        """Show the recent apps."""
    def action_key(self, key: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., count: int = ..., **options: Unpack[_Options]) -> _Acted:
        """Press a key."""
    def action_keyboard_status(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _KeyboardStatus:
        """Say whether the keyboard is showing."""
    def action_keyboard_dismiss(self, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., **options: Unpack[_Options]) -> _Dismissed:
        """Hide the keyboard. Back is pressed only if it is showing, so the screen is never left."""
    def action_transform(self, ref: str | None = ..., *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., timeout_ms: int = ..., force: bool = ..., by_x: int = ..., by_y: int = ..., scale: float = ..., degrees: float = ..., duration_ms: int = ..., **options: Unpack[_Options]) -> _Acted:
        """Move, spread and turn two fingers at once."""
    def action_scroll_end(self, towards: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., container: str | None = ..., timeout_ms: int = ..., **options: Unpack[_Options]) -> _ScrolledToEnd:
        """Scroll until the list moves no further."""
    def action_slide(self, ref: str, value: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., timeout_ms: int = ..., force: bool = ..., **options: Unpack[_Options]) -> _Slid:
        """Set a slider, and read it back."""
    def action_dismiss_overlay(self, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., **options: Unpack[_Options]) -> _Acted:
        """Close React Native's development warnings and errors, if any are showing."""
    def wait_exists(self, ref: str | None = ..., *, session_id: str | None = ..., timeout_ms: int | None = ..., selector: Mapping[str, str | bool] | None = ..., **options: Unpack[_Options]) -> _Waited:
        """Wait until an element is on the screen."""
    def wait_gone(self, ref: str | None = ..., *, session_id: str | None = ..., timeout_ms: int | None = ..., selector: Mapping[str, str | bool] | None = ..., **options: Unpack[_Options]) -> _Waited:
        """Wait until no such element is on the screen."""
    def wait_text(self, text: str, *, session_id: str | None = ..., timeout_ms: int | None = ..., **options: Unpack[_Options]) -> _Waited:
        """Wait until some text is on the screen."""
    def wait_toast(self, text: str, *, session_id: str | None = ..., timeout_ms: int | None = ..., **options: Unpack[_Options]) -> _Waited:
        """Wait until a toast has appeared since the last input."""
    def wait_activity(self, activity: str, *, session_id: str | None = ..., timeout_ms: int | None = ..., **options: Unpack[_Options]) -> _Waited:
        """Wait until an activity is in front."""
    def wait_idle(self, *, session_id: str | None = ..., timeout_ms: int | None = ..., quiet_ms: int | None = ..., **options: Unpack[_Options]) -> _Waited:
        """Wait until the screen holds still."""
    def wait_count(self, ref: str, count: int | None = ..., *, session_id: str | None = ..., timeout_ms: int | None = ..., at_least: int | None = ..., at_most: int | None = ..., **options: Unpack[_Options]) -> _Waited:
        """Wait until a number of elements match."""
    def wait_state(self, ref: str, *, session_id: str | None = ..., timeout_ms: int | None = ..., state: Literal['enabled', 'disabled', 'checked', 'unchecked', 'selected', 'focused', 'editable'] | None = ..., text: str | None = ..., **options: Unpack[_Options]) -> _Waited:
        """Wait until an element has a state or a text."""
    def wait_time(self, duration_ms: int, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Done:
        """Let some time pass. Waiting for what should happen is quicker and surer."""
    def wait_log(self, pattern: str, *, package: str | None = ..., level: str | None = ..., tag: str | None = ..., session_id: str | None = ..., timeout_ms: int | None = ..., since: str | None = ..., **options: Unpack[_Options]) -> _Waited:
        """Wait until a line has been logged since the last input."""
    def wait_notification(self, text: str, *, session_id: str | None = ..., timeout_ms: int | None = ..., package: str | None = ..., **options: Unpack[_Options]) -> _Waited:
        """Wait until a notification is in the shade."""
    def expect_exists(self, ref: str | None = ..., *, session_id: str | None = ..., timeout_ms: int | None = ..., selector: Mapping[str, str | bool] | None = ..., **options: Unpack[_Options]) -> _Expected:
        """Check that an element is on the screen."""
    def expect_gone(self, ref: str | None = ..., *, session_id: str | None = ..., timeout_ms: int | None = ..., selector: Mapping[str, str | bool] | None = ..., **options: Unpack[_Options]) -> _Expected:
        """Check that no such element is on the screen."""
    def expect_text(self, text: str, *, session_id: str | None = ..., timeout_ms: int | None = ..., **options: Unpack[_Options]) -> _Expected:
        """Check that some text is on the screen."""
    def expect_toast(self, text: str, *, session_id: str | None = ..., timeout_ms: int | None = ..., **options: Unpack[_Options]) -> _Expected:
        """Check that a toast has appeared since the last input."""
    def expect_activity(self, activity: str, *, session_id: str | None = ..., timeout_ms: int | None = ..., **options: Unpack[_Options]) -> _Expected:
        """Check that an activity is in front."""
    def expect_idle(self, *, session_id: str | None = ..., timeout_ms: int | None = ..., quiet_ms: int | None = ..., **options: Unpack[_Options]) -> _Expected:
        """Check that the screen holds still."""
    def expect_count(self, ref: str, count: int | None = ..., *, session_id: str | None = ..., timeout_ms: int | None = ..., at_least: int | None = ..., at_most: int | None = ..., **options: Unpack[_Options]) -> _Expected:
        """Check that a number of elements match."""
    def expect_state(self, ref: str, *, session_id: str | None = ..., timeout_ms: int | None = ..., state: Literal['enabled', 'disabled', 'checked', 'unchecked', 'selected', 'focused', 'editable'] | None = ..., text: str | None = ..., **options: Unpack[_Options]) -> _Expected:
        """Check that an element has a state or a text."""
    def expect_current_app(self, *, session_id: str | None = ..., package: str | None = ..., activity: str | None = ..., **options: Unpack[_Options]) -> _Expected:
        """Check which app is in front, without waiting for it to come."""
    def expect_log(self, pattern: str, *, package: str | None = ..., level: str | None = ..., tag: str | None = ..., session_id: str | None = ..., timeout_ms: int | None = ..., since: str | None = ..., **options: Unpack[_Options]) -> _Expected:
        """Check that a line has been logged since the last input."""
    def expect_notification(self, text: str, *, session_id: str | None = ..., timeout_ms: int | None = ..., package: str | None = ..., **options: Unpack[_Options]) -> _Expected:
        """Check that a notification is in the shade."""
    def expect_accessible(self, *, files: Mapping[str, str] | None = ..., session_id: str | None = ..., timeout_ms: int | None = ..., accepted: str | None = ..., update: bool = ..., **options: Unpack[_Options]) -> _Accessible:
        """Check that the screen has no small target, unnamed control or low contrast, but for accepted ones."""
    def expect_screenshot(self, name: str, *, files: Mapping[str, str] | None = ..., session_id: str | None = ..., timeout_ms: int | None = ..., update: bool = ..., baselines: str = ..., crop: str | None = ..., mask: Sequence[str] | None = ..., tolerance: float = ..., metric: Literal['perceptual', 'rgb'] = ..., bars: bool = ..., **options: Unpack[_Options]) -> _Compared:
        """Check that the screen looks like its baseline, and say what changed if it does not."""
    def expect_request(self, url: str, *, session_id: str | None = ..., timeout_ms: int | None = ..., method: str | None = ..., status: int | None = ..., body: str | None = ..., count: int | None = ..., since_start: bool = ..., **options: Unpack[_Options]) -> _RequestExpected:
        """Check that the app has sent a request since the last input. It needs `network start`."""
    def app_launch(self, package: str, *, extras: Sequence[str] = ..., session_id: str | None = ..., serial: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., activity: str | None = ..., wait_debugger: bool = ..., **options: Unpack[_Options]) -> _Launched:
        """Start an app, or resume it as its icon does, and confirm that it came up."""
    def app_restart(self, package: str, *, extras: Sequence[str] = ..., session_id: str | None = ..., serial: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., activity: str | None = ..., wait_debugger: bool = ..., **options: Unpack[_Options]) -> _Launched:
        """Stop an app and start it anew. Its data stays."""
    def app_force_stop(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., **options: Unpack[_Options]) -> _StoppedApp:
        """Stop an app, and confirm that its processes are gone."""
    def app_kill(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., come_back: bool = ..., **options: Unpack[_Options]) -> _Killed:
        """Kill an app in the background, as Android does for memory. Its task and saved state stay."""
    def app_reset(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., **options: Unpack[_Options]) -> _StoppedApp:
        """Stop an app, and delete its data and its runtime permissions."""
    def app_current(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _CurrentApp:
        """Show the app and activity in front."""
    def app_task_stack(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _TaskStack:
        """Show the tasks from front to back, each with its activities from the top down."""
    def app_install(self, apk_path: Sequence[_Path] | _Path, *, session_id: str | None = ..., serial: str | None = ..., replace: bool = ..., grant_permissions: bool = ..., allow_downgrade: bool = ..., verify: bool = ..., **options: Unpack[_Options]) -> _Installed:
        """Install an app in one transaction, and confirm the version that the device then has."""
    def app_uninstall(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., keep_data: bool = ..., **options: Unpack[_Options]) -> _Uninstalled:
        """Remove an app, and confirm that it is gone."""
    def app_list(self, *, session_id: str | None = ..., serial: str | None = ..., scope: str = ..., **options: Unpack[_Options]) -> _AppList:
        """List the installed apps."""
    def app_info(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _AppInfo:
        """Show an app's version, whether it is debuggable, and whether it is running."""
    def app_deeplink(self, uri: str, *, session_id: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., wait_debugger: bool = ..., package: str | None = ..., **options: Unpack[_Options]) -> _LinkOpened:
        """Open a link, and confirm that an app took it."""
    def app_intent(self, *, extras: Sequence[str] = ..., session_id: str | None = ..., action: str | None = ..., data_uri: str | None = ..., component: str | None = ..., package: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., wait_debugger: bool = ..., **options: Unpack[_Options]) -> _IntentOpened:
        """Start an activity by an intent, and confirm that it came up."""
    def app_broadcast(self, action: str, *, extras: Sequence[str] = ..., session_id: str | None = ..., data_uri: str | None = ..., component: str | None = ..., package: str | None = ..., settle: bool = ..., settle_timeout_ms: int = ..., **options: Unpack[_Options]) -> _Broadcast:
        """Send a broadcast, and wait for its receivers. Android does not say whether it had any."""
    def app_resolve_intent(self, *, session_id: str | None = ..., action: str | None = ..., data_uri: str | None = ..., component: str | None = ..., package: str | None = ..., **options: Unpack[_Options]) -> _Resolved:
        """Show which activity an intent would start."""
    def batch(self, commands: Sequence[Mapping[str, Any]], *, session_id: str | None = ..., settle: bool = ..., **options: Unpack[_Options]) -> _Batched:
        """Run several commands in order, and stop at the first that fails or at a crash."""
    def trace_status(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Traces:
        """List the traces that are being recorded."""
    def trace_list(self, *, session_id: str | None = ..., label: str | None = ..., all: bool = ..., limit: int = ..., **options: Unpack[_Options]) -> _Traces:
        """List traces, the newest first."""
    def trace_show(self, id: str, *, step: int | None = ..., offset: int = ..., limit: int = ..., **options: Unpack[_Options]) -> _Shown:
        """List a trace's steps and comments, or show one step with its screen and log."""
    def trace_compare(self, id: str, *, against: str | None = ..., output: _Path = ..., **options: Unpack[_Options]) -> _Compared2:
        """Find the first step at which a trace differs from the last passing one with its label."""
    def trace_export(self, path: _Path | None = ..., *, id: str | None = ..., format: str = ..., output_path: _Path | None = ..., **options: Unpack[_Options]) -> _Exported:
        """Write a trace or a failure as Markdown, as a report that needs no server, or as an archive."""
    def trace_import(self, path: _Path, **options: Unpack[_Options]) -> _Imported:
        """Store a trace's archive, or a bundle's zip with its comments and status."""
    def trace_pin(self, id: str, *, remove: bool = ..., **options: Unpack[_Options]) -> _Pinned:
        """Keep a trace and its bundles however old they get."""
    def gc(self, *, keep_days: float | None = ..., keep_mb: int | None = ..., unknown: bool = ..., dry_run: bool = ..., **options: Unpack[_Options]) -> _Freed:
        """Remove old history now. What is open, pinned, commented on, shared or being worked on stays."""
    def failure_list(self, *, search: str = ..., status: str = ..., app: str = ..., kind: Literal['', 'check', 'crash', 'anr'] = ..., assignee: str = ..., offset: int = ..., limit: int = ..., **options: Unpack[_Options]) -> _Failures:
        """List the inbox: failures grouped by signature, the last seen first."""
    def failure_set(self, id: str, *, status: str | None = ..., assignee: str | None = ..., **options: Unpack[_Options]) -> _Updated:
        """Set a failure's status or assignee."""
    def failure_comment(self, id: str, text: str, *, step: int | None = ..., **options: Unpack[_Options]) -> _Commented:
        """Comment on a step of a failure, or of any trace. That keeps the trace from being collected."""
    def failure_show(self, id: str, **options: Unpack[_Options]) -> _FailureShown:
        """Summarise a failure: its error, last steps, screen, log and comments."""
    def evidence_show(self, id: str, *, output: _Path = ..., **options: Unpack[_Options]) -> _Captured:
        """Give a capture's reply again, with the exit code that it had."""
    def evidence_list(self, *, package: str | None = ..., limit: int = ..., **options: Unpack[_Options]) -> _CaptureList:
        """List the captures, the newest first."""
    def evidence_export(self, id: str, *, output_path: _Path | None = ..., **options: Unpack[_Options]) -> _ExportedEvidence:
        """Save the picture, the tree and their chain as a zip that `evidence verify` rechecks anywhere."""
    def evidence_pin(self, id: str, *, remove: bool = ..., **options: Unpack[_Options]) -> _PinnedCapture:
        """Keep a capture however old it gets."""
    def measure_list(self, span: str | None = ..., *, limit: int = ..., **options: Unpack[_Options]) -> _MeasurementList:
        """List the stored measurements, the newest first."""
    def measure_compare(self, baseline: str | None = ..., candidate: str | None = ..., *, span: str | None = ..., fail_if_slower: float | None = ..., **options: Unpack[_Options]) -> _ComparedSpans:
        """Set two builds' measurements of a span side by side, and say whether the difference is noise."""
    def debug_attach(self, *, session_id: str | None = ..., package: str, process: str | None = ..., keep_suspended: bool = ..., **options: Unpack[_Options]) -> _Status:
        """Attach a debugger to a running app."""
    def debug_detach(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Detached:
        """Remove every breakpoint, let the app run, and disconnect."""
    def debug_status(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Status:
        """Show whether a debugger is attached, and which threads it holds."""
    def debug_ping(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Pong:
        """Check that the debugger and, if one is attached, the app's VM answer."""
    def debug_mapping_load(self, path: _Path, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _MappingLoaded:
        """Use an R8 or ProGuard mapping for breakpoints, stacks, values and crashes. It needs no debugger."""
    def debug_mapping_clear(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _MappingCleared:
        """Go back to the names in the installed app."""
    def debug_break_set(self, class_pattern: str, line: int | None = ..., *, session_id: str | None = ..., condition: str | None = ..., log_message: str | None = ..., capture_stack: bool = ..., stack_max_frames: int = ..., **options: Unpack[_Options]) -> _BreakAdded:
        """Stop or log at a line. A class that is not loaded yet gets the breakpoint when it loads."""
    def debug_break_exception_set(self, *, session_id: str | None = ..., class_pattern: str = ..., caught: bool = ..., uncaught: bool = ..., **options: Unpack[_Options]) -> _ExceptionAdded:
        """Stop where an exception is thrown."""
    def debug_break_remove(self, breakpoint_id: int, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Removed:
        """Remove a breakpoint or logpoint. A thread that it has stopped stays so."""
    def debug_break_exception_remove(self, breakpoint_id: int, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Removed:
        """Remove an exception breakpoint."""
    def debug_break_list(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _BreakList:
        """List the breakpoints and logpoints."""
    def debug_break_exception_list(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _ExceptionList:
        """List the exception breakpoints."""
    def debug_events(self, *, session_id: str | None = ..., wait: bool = ..., timeout_ms: int = ..., **options: Unpack[_Options]) -> _Events:
        """Take what has happened since the last time: hits, resolved breakpoints, the app's end."""
    def debug_break_hits(self, *, session_id: str | None = ..., breakpoint_id: int | None = ..., limit: int = ..., since_timestamp_ms: str | int | None = ..., **options: Unpack[_Options]) -> _Hits:
        """Show what the logpoints have logged. It is not used up."""
    def debug_observe(self, *, session_id: str | None = ..., thread: str = ..., max_frames: int = ..., include_stack: bool = ..., include_events: bool = ..., drain_events: bool = ..., event_limit: int = ..., include_logpoints: bool = ..., logpoint_limit: int = ..., ref_limit: int = ..., **options: Unpack[_Options]) -> _Observed:
        """Show the debugger's state, the stack, the events and the last snapshot. It does not read the screen."""
    def debug_pause(self, *, session_id: str | None = ..., thread: str = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Stop a thread where it is, as to see what a frozen app is doing."""
    def debug_step_over(self, *, session_id: str | None = ..., thread: str = ..., timeout_seconds: float = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Run a thread to its next line."""
    def debug_step_into(self, *, session_id: str | None = ..., thread: str = ..., timeout_seconds: float = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Run a thread to its next line, or into a call of the app's own code."""
    def debug_step_out(self, *, session_id: str | None = ..., thread: str = ..., timeout_seconds: float = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Run a thread until its method has returned."""
    def debug_resume(self, *, session_id: str | None = ..., thread: str | None = ..., **options: Unpack[_Options]) -> _Resumed:
        """Let the stopped threads run."""
    def debug_threads(self, *, session_id: str | None = ..., include_daemon: bool = ..., max_threads: int | None = ..., **options: Unpack[_Options]) -> _Threads:
        """List the app's threads, the stopped ones first."""
    def debug_stack(self, *, session_id: str | None = ..., thread: str = ..., max_frames: int = ..., **options: Unpack[_Options]) -> _Stack:
        """Show a stopped thread's stack."""
    def debug_inspect(self, variable_path: str, *, session_id: str | None = ..., thread: str = ..., frame: int = ..., depth: int = ..., offset: int = ..., **options: Unpack[_Options]) -> _Inspected:
        """Show a variable of a stopped thread. None of the app's code runs."""
    def debug_eval(self, expression: str, *, session_id: str | None = ..., thread: str = ..., frame: int = ..., **options: Unpack[_Options]) -> _Evaluated:
        """Evaluate an expression on a stopped thread."""
    def emulator_list_avds(self, *, worker: str | None = ..., **options: Unpack[_Options]) -> _Avds:
        """List the SDK's virtual devices."""
    def emulator_start(self, avd_name: str, *, work_id: str | None = ..., worker: str | None = ..., snapshot: str | None = ..., wipe_data: bool = ..., cold_boot: bool = ..., no_snapshot_save: bool = ..., read_only: bool = ..., no_window: bool = ..., port: int | None = ..., wait_boot: bool = ..., boot_timeout_ms: int = ..., **options: Unpack[_Options]) -> _Started2:
        """Start a virtual device, and wait until it has booted. It keeps running when agentweb stops."""
    def emulator_stop(self, serial: str, **options: Unpack[_Options]) -> _Stopped2:
        """Stop an emulator, and wait until it is gone."""
    def emulator_snapshot_save(self, serial: str, name: str, **options: Unpack[_Options]) -> _SnapshotSaved:
        """Save an emulator's whole state, in place of any snapshot of that name."""
    def emulator_snapshot_restore(self, serial: str, name: str, *, work_id: str | None = ..., restart: bool = ..., boot_timeout_ms: int = ..., **options: Unpack[_Options]) -> _SnapshotRestored:
        """Put an emulator back as it was at a snapshot."""
    def file_push(self, local_path: _Path, *, session_id: str | None = ..., serial: str | None = ..., remote_path: str | None = ..., **options: Unpack[_Options]) -> _Pushed:
        """Copy a file or folder to the device."""
    def file_add_media(self, local_path: _Path, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _Pushed:
        """Copy a file into the device's gallery, and confirm that pickers can offer it."""
    def file_app_push(self, package: str, local_path: _Path, *, session_id: str | None = ..., serial: str | None = ..., remote_path: str | None = ..., **options: Unpack[_Options]) -> _Pushed:
        """Copy a file or folder into an app's private data. It needs a debuggable app, or root."""
    def file_pull(self, remote_path: str, *, session_id: str | None = ..., serial: str | None = ..., local_path: _Path | None = ..., **options: Unpack[_Options]) -> _PulledFile:
        """Copy a file or folder from the device."""
    def file_app_pull(self, package: str, remote_path: str, *, session_id: str | None = ..., serial: str | None = ..., local_path: _Path | None = ..., **options: Unpack[_Options]) -> _PulledFile:
        """Copy a file or folder out of an app's private data. It needs a debuggable app, or root."""
    def file_list(self, path: str, *, session_id: str | None = ..., serial: str | None = ..., kind: Literal['file', 'dir', 'any'] = ..., package: str | None = ..., **options: Unpack[_Options]) -> _Found2:
        """List a folder on the device."""
    def file_find(self, path: str, *, session_id: str | None = ..., serial: str | None = ..., kind: Literal['file', 'dir', 'any'] = ..., package: str | None = ..., name: str, max_depth: int = ..., **options: Unpack[_Options]) -> _Found2:
        """Find files on the device by name."""
    def artifact_screenshot(self, *, session_id: str | None = ..., serial: str | None = ..., crop: str | None = ..., output: _Path = ..., **options: Unpack[_Options]) -> _Screenshot:
        """The same as `ui screenshot`."""
    def artifact_save_snapshot(self, *, session_id: str | None = ..., output: _Path = ..., **options: Unpack[_Options]) -> _SavedSnapshot:
        """Save the latest snapshot as JSON. It does not look at the screen again."""
    def artifact_bundle(self, *, session_id: str | None = ..., output: _Path = ..., **options: Unpack[_Options]) -> _Bundled:
        """Gather the screen, its tree, the last steps, the log and the app's build in one zip."""
    def artifact_logs(self, *, package: str | None = ..., level: str | None = ..., tag: str | None = ..., session_id: str | None = ..., serial: str | None = ..., pattern: str | None = ..., log_type: str | None = ..., since: str | None = ..., follow: bool = ..., cursor: str | None = ..., output: _Path = ..., **options: Unpack[_Options]) -> _Logs:
        """Print and save the device's log, or follow it. Secrets are masked."""
    def system_notifications_list(self, *, session_id: str | None = ..., serial: str | None = ..., package: str | None = ..., **options: Unpack[_Options]) -> _Notifications:
        """List the notifications, without opening the shade."""
    def system_notifications_open(self, text: str | None = ..., *, session_id: str | None = ..., serial: str | None = ..., package: str | None = ..., **options: Unpack[_Options]) -> _Surface:
        """Pull down the notification shade, or open one notification."""
    def system_notifications_close(self, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _Surface:
        """Close the notification shade, or the quick settings."""
    def system_quick_settings_open(self, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _Surface:
        """Pull down the quick settings."""
    def system_permissions_list(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _Permissions:
        """List an app's permissions, and whether each is granted."""
    def system_permissions_grant(self, package: str, permission: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _PermissionSet:
        """Grant a runtime permission, and confirm that the app has it."""
    def system_permissions_revoke(self, package: str, permission: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _PermissionSet:
        """Take a runtime permission away. Android then stops the app."""
    def network_start(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Started3:
        """Send the device's HTTP through a proxy, until `network stop` or the session's end."""
    def network_stop(self, *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Stopped3:
        """Give the device its earlier proxy back, and drop the stubs. The requests stay in the history."""
    def network_ca(self, *, session_id: str | None = ..., serial: str | None = ..., output_path: _Path | None = ..., **options: Unpack[_Options]) -> _Authority:
        """Get the proxy's CA certificate, and the lines with which a debug build trusts it for HTTPS."""
    def network_stub(self, url: str, *, session_id: str | None = ..., method: str | None = ..., status: int | None = ..., body: str | None = ..., body_file: _Path | None = ..., headers: Sequence[str] | None = ..., delay_ms: int = ..., drop: bool = ..., times: int | None = ..., **options: Unpack[_Options]) -> _Stubbed:
        """Answer matching requests in the server's place, delay them or drop them. The newest stub wins."""
    def network_unstub(self, stub_id: str | None = ..., *, session_id: str | None = ..., **options: Unpack[_Options]) -> _Unstubbed:
        """Remove a stub, or all of them."""
    def network_list(self, containing: str | None = ..., *, session_id: str | None = ..., failed: bool = ..., limit: int = ..., **options: Unpack[_Options]) -> _Listed2:
        """List the session's latest requests, a line each, and its stubs."""
    def network_show(self, request_id: str, *, session_id: str | None = ..., full: bool = ..., **options: Unpack[_Options]) -> _Shown2:
        """Show a request's headers and body, and its response's. Credentials are masked."""
    def network_export(self, *, session_id: str | None = ..., output_path: _Path | None = ..., **options: Unpack[_Options]) -> _Exported2:
        """Save the session's requests as HAR. For a closed session, use `trace export --format har`."""
    def reliability_meminfo(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., local: bool = ..., **options: Unpack[_Options]) -> _Meminfo:
        """Show how much memory an app uses."""
    def reliability_gfxinfo(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., framestats: bool = ..., reset: bool = ..., **options: Unpack[_Options]) -> _Gfxinfo:
        """Show how smoothly an app draws."""
    def reliability_process(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _ProcessState:
        """Show an app's process, and how soon Android would kill it."""
    def reliability_background(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _Background:
        """Show what Android lets an app do in the background."""
    def reliability_jobscheduler(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _Jobs:
        """List an app's scheduled jobs, and what each waits for."""
    def reliability_run_as_ls(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., path: str = ..., **options: Unpack[_Options]) -> _Listing:
        """List a debuggable app's files, with those in the folders below."""
    def reliability_bugreport(self, *, session_id: str | None = ..., serial: str | None = ..., filename: _Path | None = ..., work_id: str | None = ..., **options: Unpack[_Options]) -> _Kept:
        """Save Android's bug report. It takes minutes, and holds unmasked logs."""
    def reliability_perfetto(self, *, session_id: str | None = ..., serial: str | None = ..., filename: _Path | None = ..., work_id: str | None = ..., duration_seconds: int = ..., categories: str | None = ..., **options: Unpack[_Options]) -> _Traced:
        """Record a system trace, to open in Perfetto's viewer."""
    def reliability_simpleperf(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., filename: _Path | None = ..., work_id: str | None = ..., duration_seconds: int = ..., **options: Unpack[_Options]) -> _Sampled:
        """Sample where an app spends its CPU time. It needs a debuggable or profileable app, or root."""
    def reliability_dumpheap(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., filename: _Path | None = ..., work_id: str | None = ..., keep_remote: bool = ..., **options: Unpack[_Options]) -> _HeapDumped:
        """Save a debuggable app's Java heap. The app stands still meanwhile, and the file is not masked."""
    def reliability_exit_info(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _Exits:
        """Show why an app's processes ended."""
    def reliability_events(self, *, session_id: str | None = ..., serial: str | None = ..., pattern: str | None = ..., package: str | None = ..., since: str | None = ..., **options: Unpack[_Options]) -> _Events2:
        """Show the system's events about processes and activities."""
    def reliability_dropbox_list(self, *, session_id: str | None = ..., serial: str | None = ..., package: str | None = ..., **options: Unpack[_Options]) -> _DropboxList:
        """List the reports that Android has kept."""
    def reliability_dropbox_print(self, tag: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _DropboxPrint:
        """Show the reports that have one tag."""
    def reliability_crashes(self, *, session_id: str | None = ..., serial: str | None = ..., package: str | None = ..., limit: int = ..., **options: Unpack[_Options]) -> _Crashes:
        """Show the latest Java crashes, native crashes and ANRs, with their stacks. It needs no root."""
    def reliability_last_anr(self, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> _LastAnr:
        """Show the last time that an app did not respond, and what its main thread waited for."""
    def reliability_profile(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., since: str | None = ..., include_raw: bool = ..., **options: Unpack[_Options]) -> _Profile:
        """Show an app's process, memory, frames, background limits, exits and events at once."""
    def reliability_pull_anr(self, *, session_id: str | None = ..., serial: str | None = ..., filename: _Path | None = ..., work_id: str | None = ..., **options: Unpack[_Options]) -> _PulledReports:
        """Save the ANR traces. It needs root; `reliability crashes` does not."""
    def reliability_pull_tombstones(self, *, session_id: str | None = ..., serial: str | None = ..., filename: _Path | None = ..., work_id: str | None = ..., **options: Unpack[_Options]) -> _PulledReports:
        """Save the reports of native crashes. It needs root; `reliability crashes` does not."""
    def reliability_pull_dropbox(self, *, session_id: str | None = ..., serial: str | None = ..., filename: _Path | None = ..., work_id: str | None = ..., **options: Unpack[_Options]) -> _PulledReports:
        """Save the whole drop box. It needs root; `reliability dropbox print` does not."""
    def reliability_compile(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., mode: Literal['reset', 'speed'] = ..., **options: Unpack[_Options]) -> _Compiled:
        """Compile an app ahead of time, or drop its compiled code."""
    def reliability_always_finish(self, state: str, *, session_id: str | None = ..., serial: str | None = ..., **options: Unpack[_Options]) -> dict[str, Any]:
        """Set \"Don't keep activities\". `device restore` undoes it."""
    def reliability_trim_memory(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., level: str = ..., **options: Unpack[_Options]) -> _Trimmed:
        """Tell an app that memory is short."""
    def reliability_oom_adj(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., score: int = ..., **options: Unpack[_Options]) -> _Scored:
        """Make an app the first, or the last, to be killed for memory. It needs root."""
    def reliability_sigquit(self, package: str, *, session_id: str | None = ..., serial: str | None = ..., output: _Path = ..., **options: Unpack[_Options]) -> _ThreadsDumped:
        """Have an app write its threads' stacks. It needs a debuggable app or root, and root to read them."""
    def reliability_screenrecord(self, *, session_id: str | None = ..., serial: str | None = ..., filename: _Path | None = ..., work_id: str | None = ..., duration_seconds: int = ..., bit_rate: int | None = ..., **options: Unpack[_Options]) -> _Filmed:
        """Record the screen for some seconds. The video is not masked."""
    def reliability_record_start(self, *, session_id: str | None = ..., serial: str | None = ..., work_id: str | None = ..., duration_seconds: int = ..., bit_rate: int = ..., **options: Unpack[_Options]) -> _RecordingStarted:
        """Start recording the screen in the background. The video is not masked."""
    def reliability_record_stop(self, *, session_id: str | None = ..., serial: str | None = ..., filename: _Path | None = ..., **options: Unpack[_Options]) -> _Filmed:
        """End the recording of the screen, and save it."""
    def task_json_validate(self, task: str | Mapping[str, Any], *, source_name: str = ..., env: Sequence[str] = ..., secrets: Sequence[str] = ..., includes: Mapping[str, str] = ..., **options: Unpack[_Options]) -> _ValidTask:
        """Check a JSON task that is given as text. `task validate` takes a file."""
    def task_script_validate(self, script: str, *, source_name: str = ..., env: Sequence[str] = ..., secrets: Sequence[str] = ..., includes: Mapping[str, str] = ..., **options: Unpack[_Options]) -> _ValidScript:
        """Check a script that is given as text. `task validate` takes a file."""
    def task_json_run(self, task: str | Mapping[str, Any], *, source_name: str = ..., env: Sequence[str] = ..., secrets: Sequence[str] = ..., includes: Mapping[str, str] = ..., session_id: str | None = ..., serial: str | None = ..., stop_on_failure: bool = ..., timeout_ms: int | None = ..., retries: int | None = ..., reset_name: str | None = ..., clear_data: bool = ..., keep_session: bool = ..., only_if_free: bool = ..., artifacts: str = ..., files: Mapping[str, str] = ..., update: bool = ..., apk: Sequence[str] = ..., settings: Mapping[str, str] = ..., repair: bool = ..., run_id: str | None = ..., **options: Unpack[_Options]) -> _Ran:
        """Run a JSON task that is given as text. `task run` takes a file."""
    def task_script_run(self, script: str, *, source_name: str = ..., env: Sequence[str] = ..., secrets: Sequence[str] = ..., includes: Mapping[str, str] = ..., session_id: str | None = ..., serial: str | None = ..., stop_on_failure: bool = ..., timeout_ms: int | None = ..., retries: int | None = ..., reset_name: str | None = ..., clear_data: bool = ..., keep_session: bool = ..., only_if_free: bool = ..., artifacts: str = ..., files: Mapping[str, str] = ..., update: bool = ..., apk: Sequence[str] = ..., settings: Mapping[str, str] = ..., repair: bool = ..., run_id: str | None = ..., **options: Unpack[_Options]) -> _Ran:
        """Run a script that is given as text. `task run` takes a file."""
    def task_record(self, path: _Path | None = ..., *, id: str | None = ..., name: str | None = ..., before_crash: bool = ..., reset: str | None = ..., leave_out: Sequence[int] = ..., output_path: _Path | None = ..., **options: Unpack[_Options]) -> _Recorded:
        """Write a trace or a session as an .aea script, with selectors for refs and clicks."""
    def trace_replay(self, path: _Path | None = ..., *, id: str | None = ..., until_failure: bool = ..., expect_failure: bool = ..., session_id: str | None = ..., secrets: Sequence[str] = ..., timeout_ms: int = ..., **options: Unpack[_Options]) -> _Replayed:
        """List a trace's steps or, with --session, run them again and stop at the first that ends otherwise."""
    def task_list(self, *, label: str | None = ..., limit: int = ..., **options: Unpack[_Options]) -> _Runs:
        """List the runs of flows, newest first."""
    def task_status(self, run_id: str, *, report: bool = ..., **options: Unpack[_Options]) -> _RunStatus:
        """Show how far a run has come, step by step."""
    def task_cancel(self, run_id: str, **options: Unpack[_Options]) -> _Cancelled:
        """Stop a run and its retries, and wait until it has stopped. One that has ended stays as it is."""
    def task_suite_add(self, *, title: str, elapsed_ms: float = ..., cases: Sequence[Mapping[str, Any]], **options: Unpack[_Options]) -> _SuiteAdded:
        """Keep a suite's verdicts for the dashboard. `task test` does this itself."""
    def trace_start(self, *, session_id: str | None = ..., label: str | None = ..., **options: Unpack[_Options]) -> _TraceStarted:
        """From now on, also record a picture before and after each step, and each step's log."""
    def trace_stop(self, *, session_id: str | None = ..., output_path: _Path | None = ..., **options: Unpack[_Options]) -> _TraceStopped:
        """End the trace, and write its .aea-trace.zip."""
    def health(self, **options: Unpack[_Options]) -> _Health:
        """Show whether the server and its devices are well."""
    def work_list(self, work_id: str | None = ..., **options: Unpack[_Options]) -> _WorkList:
        """Show how far recordings, reports and boots have come, and how the last few ended."""
    def work_cancel(self, work_id: str | None = ..., **options: Unpack[_Options]) -> _Cancelled2:
        """Stop long work, and drop what it has made. The id may be left out when you have only one."""
    def artifact_list(self, *, serial: str | None = ..., session_id: str | None = ..., kind: str | None = ..., limit: int = ..., **options: Unpack[_Options]) -> _Artifacts:
        """List the files that commands have made, such as heap dumps and videos."""
    def evidence_capture(self, *, session_id: str | None = ..., serial: str | None = ..., apk: Sequence[_Path] | _Path, route: str, package: str | None = ..., deeplink: str | None = ..., activity: str | None = ..., grant_permissions: bool = ..., timeout_ms: int = ..., boot: str | None = ..., boot_timeout_ms: int = ..., output_path: _Path | None = ..., export_path: str | None = ..., **options: Unpack[_Options]) -> _Captured:
        """Install a build, restart it, and return a picture only if it is that build showing that route."""
    def mirror_touch(self, x: int, y: int, *, device_id: int, made_at: float | None = ..., gesture_id: str | None = ..., session_id: str | None = ..., width: int, height: int, rotation: int = ..., **options: Unpack[_Options]) -> _Sent:
        """A person's touch in the mirror. An agent uses `action tap`, which checks its target."""
    def mirror_wheel(self, x: int, y: int, *, device_id: int, made_at: float | None = ..., gesture_id: str | None = ..., session_id: str | None = ..., width: int, height: int, rotation: int = ..., by_x: int = ..., by_y: int = ..., **options: Unpack[_Options]) -> _Sent:
        """A person's mouse wheel in the mirror. An agent uses `action scroll`."""
    def mirror_key(self, key: str, *, device_id: int, made_at: float | None = ..., gesture_id: str | None = ..., session_id: str | None = ..., **options: Unpack[_Options]) -> _Sent:
        """A person's key in the mirror. An agent uses `action key`."""
    def mirror_type(self, text: str, *, device_id: int, made_at: float | None = ..., gesture_id: str | None = ..., session_id: str | None = ..., **options: Unpack[_Options]) -> _Sent:
        """A person's typing in the mirror. An agent uses `action type`, which reads the text back."""
    def mirror_rotate(self, *, device_id: int, made_at: float | None = ..., gesture_id: str | None = ..., session_id: str | None = ..., **options: Unpack[_Options]) -> _Sent:
        """Turn the display between portrait and landscape."""
    def mirror_thumbnail(self, *, device_id: int, large: bool = ..., **options: Unpack[_Options]) -> _Thumbnail:
        """A small picture of the screen, at most 2 seconds old, as JPEG in base64."""
    def measure_span(self, span: str, *, work_id: str | None = ..., session_id: str | None = ..., serial: str | None = ..., flows: str | None = ..., flow_name: str = ..., flow_text: str = ..., reset_name: str = ..., reset_text: str | None = ..., includes: Mapping[str, str] = ..., runs: int = ..., app_id: str | None = ..., env: Sequence[str] | None = ..., secrets: Sequence[str] | None = ..., label: str | None = ..., pattern: str = ..., replay_timeout_ms: int = ..., line_timeout_ms: int = ..., platform: str = ..., boot: bool = ..., avd: str | None = ..., boot_timeout_ms: int = ..., **options: Unpack[_Options]) -> _Measured:
        """Replay the flow that owns a span, and store the durations that the app logs with its build's hash."""
    def access_list(self, **options: Unpack[_Options]) -> _Waiting:
        """List the passwords, tokens and shared links that a restore has suspended."""
    def access_resume(self, id: str | None = ..., *, all: bool = ..., **options: Unpack[_Options]) -> _Resumed2:
        """Let a restored password, token or shared link work again."""
    def audit_list(self, *, user: str = ..., kind: Literal['', 'access', 'server', 'device'] = ..., action: str = ..., serial: str = ..., offset: int = ..., limit: int = ..., **options: Unpack[_Options]) -> _AuditListed:
        """List who did what, the newest first, in UTC."""
    def share_create(self, id: str, *, days: float = ..., **options: Unpack[_Options]) -> _Shared:
        """Make a read-only link to one bundle, for someone who has no account."""
    def share_list(self, id: str | None = ..., **options: Unpack[_Options]) -> _Shares:
        """List the shared links that work, the newest first."""
    def share_revoke(self, id: str, **options: Unpack[_Options]) -> _ShareRevoked:
        """End a shared link. Another user's needs an admin."""
    def token_create(self, name: str, *, role: Literal['viewer', 'operator', 'admin'] | None = ..., days: float = ..., user: str | None = ..., **options: Unpack[_Options]) -> _TokenCreated:
        """Make an API token for an agent, a script or the CLI."""
    def token_list(self, *, user: str | None = ..., all: bool = ..., **options: Unpack[_Options]) -> _Tokens:
        """List the tokens that you may revoke, the newest first. For an admin, that is everyone's."""
    def token_revoke(self, id: str, **options: Unpack[_Options]) -> _TokenRevoked:
        """End a token, the tokens, invitations and shared links made with it, and what they have running."""
    def user_whoami(self, **options: Unpack[_Options]) -> _Me:
        """Say who the server takes you for, and your role."""
    def user_list(self, **options: Unpack[_Options]) -> _Users:
        """List the users, with their roles."""
    def user_invite(self, name: str, *, role: Literal['viewer', 'operator', 'admin'] = ..., days: float = ..., **options: Unpack[_Options]) -> _Invited:
        """Add a user, and print the link by which they set their password."""
    def user_reset(self, name: str, *, days: float = ..., **options: Unpack[_Options]) -> _Invited:
        """Print a link by which a user sets a new password. Using it restores a deactivated account."""
    def user_set_role(self, name: str, role: Literal['viewer', 'operator', 'admin'], *, dry_run: bool = ..., **options: Unpack[_Options]) -> _UserChanged:
        """Change a user's role. Their tokens never have a higher one."""
    def user_deactivate(self, name: str, *, dry_run: bool = ..., **options: Unpack[_Options]) -> _UserChanged:
        """End a user's password, sign-ins, tokens, links and sessions. Their history stays."""
    def webhook_set(self, address: str, **options: Unpack[_Options]) -> _WebhookSet:
        """Have each new or reopened failure posted to an address, signed with a new secret."""
    def webhook_show(self, **options: Unpack[_Options]) -> _WebhookShown:
        """Show the webhook's address, and how its latest deliveries went."""
    def webhook_resend(self, id: str | None = ..., **options: Unpack[_Options]) -> _Resent:
        """Send messages again, under the ids that they had."""
    def webhook_test(self, **options: Unpack[_Options]) -> _WebhookTested:
        """Post one signed test message, and say how it was answered."""
    def webhook_remove(self, **options: Unpack[_Options]) -> _Done:
        """Stop posting failures."""
    def metrics(self, **options: Unpack[_Options]) -> _Metrics:
        """Print the server's metrics for Prometheus."""
