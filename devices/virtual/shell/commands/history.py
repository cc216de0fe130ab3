"""What the system remembers of an app: exits, ANRs, the drop box, jobs, standby and compiled code."""

import gzip
from datetime import datetime

from ...system.health import BLOCK_BYTES, KEPT_EXITS
from ...ui.windows import identity
from ..call import Call, Failure, Unsupported, command

PREVIEW_CHARS = 70


@command("dumpsys activity exit-info")
def exit_info(call: Call) -> None:
    call.print("ACTIVITY MANAGER PROCESS EXIT INFO (dumpsys activity exit-info)")
    call.print("Last Timestamp of Persistence Into Persistent Storage: 1970-01-01 00:00:00.000")
    exits = call.android.health.exits[::-1]
    for package in call.args[:1] or dict.fromkeys(each.process.name.partition(":")[0] for each in exits):
        own = [each for each in exits if each.process.name.partition(":")[0] == package][:KEPT_EXITS]
        if own:
            call.print(f"  package: {package}", f"    Historical Process Exit for uid={own[0].process.uid}")
        for number, (time, process, why) in enumerate(own):
            moment, uid = f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M:%S.%f}"[:-3], process.uid
            lines = (
                f"timestamp={moment} pid={process.pid} "
                f"realUid={uid} packageUid={uid} definingUid={uid} user=0",
                f"process={process.name} reason={why.reason} subreason={why.subreason} status={why.status}",
                f"importance=100 pss=0.00 rss=112MB description={why.description} state=empty trace=null",
            )
            call.print(f"        ApplicationExitInfo #{number}:", *(f"          {line}" for line in lines))


@command("dumpsys activity lastanr")
def last_anr(call: Call) -> None:
    call.print("ACTIVITY MANAGER LAST ANR (dumpsys activity lastanr)")
    call.print(call.android.health.last_anr or "  <no ANR has occurred since boot>")


@command("dumpsys dropbox")
def dropbox(call: Call) -> None:
    """Each search word must be an entry's tag, or part of its time."""
    options, words = call.options("p", "print")
    entries = list(call.android.health.dropbox)
    call.print(f"Drop box contents: {len(entries)} entries", "Max entries: 1000")
    call.print(*([f"Searching for: {' '.join(words)}"] if words else []), "")
    found = False
    for time, tag, text in entries:
        moment, data = f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M:%S}", text.encode(errors="replace")
        if not all(word in moment or word == tag for word in words):
            continue
        found = True
        kept = (
            f"text, {len(data)}"
            if len(data) <= BLOCK_BYTES
            else f"compressed text, {len(gzip.compress(data))}"
        )
        heading = f"{moment} {tag} ({kept} bytes)"
        if options:
            call.print("=" * 40, heading, text.removesuffix("\n"), "")
        else:
            preview = text[:PREVIEW_CHARS].strip().replace("\n", "/")
            call.print(heading, f"    {preview}{' ...' if len(text) > PREVIEW_CHARS else ''}")
    if not found:
        call.print("(No entries found.)")
    if not options:
        call.print("", "Usage: dumpsys dropbox [--print|--file] [YYYY-mm-dd] [HH:MM:SS] [tag]")


@command("dumpsys jobscheduler")
def jobs(call: Call) -> None:
    """An installed app that may use the network has one job, which waits for a charger."""
    packages = call.android.packages
    if call.args and call.args[0] not in packages:
        call.print(f"Invalid package: {call.args[0]}")
        return
    owners = [each for each in packages.values() if "android.permission.INTERNET" in each.install_permissions]
    call.print("Settings:", "  min_ready_non_active_jobs_count=5", "", f"Registered {len(owners)} jobs:")
    shown = [each for each in owners if call.args[:1] in ([], [each.name])]
    for package in shown:
        user, service = f"u0a{package.uid % 10_000}", f"{package.name}/.SyncJobService"
        call.print(f"  JOB #{user}/7: {identity(service)} {service}", f"    {user} tag=*job*/{service}")
        call.print(f"    Source: uid={user} user=0 pkg={package.name}", "    JobInfo:")
        call.print(
            f"      Service: {service}", "      Requires: charging=true batteryNotLow=false deviceIdle=false"
        )
        call.print("    Required constraints: CHARGING CONNECTIVITY [0x10000001]")
        call.print("    Unsatisfied constraints: CHARGING [0x1]", "    Standby bucket: ACTIVE")
        call.print("    Ready: false (job=false user=true !restricted=true !pending=true !active=true)", "")
    call.print(*([] if shown else ["  None."]), "", "Pending queue:", "", "Active jobs:")


@command("appops get", "cmd appops get")
def get_app_op(call: Call) -> None:
    if len(call.args) != 2:
        raise Unsupported("Only `appops get PACKAGE OP` is simulated", 255)
    name, operation = call.args
    if not (package := call.android.packages.get(name)):
        raise Failure(f"Error: No UID for {name} in user 0", 255)
    mode = call.android.app_ops.get((package.uid, operation))
    call.print(*([f"{operation}: {mode}"] if mode else ["No operations.", "Default mode: allow"]))


@command("am get-standby-bucket")
def standby_bucket(call: Call) -> None:
    package = call.android.packages.get("".join(call.args[:1]))
    was_used = package and (call.android.processes.named(package.name) or package.data)
    call.print("5" if package and package.system else "10" if was_used else "50")


@command("pm compile")
def compile_package(call: Call) -> None:
    options, names = call.options("m:f", "reset")
    if not (package := call.android.packages.get("".join(names[:1]))):
        raise Failure(f"Error: Package not found: {''.join(names[:1])}")
    # ART never compiles a debuggable app ahead of time, and still reports success.
    wanted = "verify" if package.debuggable or "reset" in options else options.get("m", "speed-profile")
    call.android.health.compiler_filters[package.name] = wanted
    call.print("Success")
