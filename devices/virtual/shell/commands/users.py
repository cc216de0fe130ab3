"""Being somebody else: `su` and `run-as`."""

from dataclasses import replace

from ...system.files import user_name
from ...system.processes import FIRST_APP_UID, ROOT_UID, SHELL_UID
from ..call import Call, Failure, command


def _run(call: Call, argv: list[str], uid: int, directory: str) -> int:
    from ..interpreter import execute

    return execute(argv or ["sh"], replace(call, uid=uid, variables=call.variables | {"PWD": directory}))


@command("id")
def user_id(call: Call) -> None:
    who = f"{call.uid}({user_name(call.uid)})"
    groups = f"{who},1004(input),1007(log)"
    context = {ROOT_UID: "su:s0", SHELL_UID: "shell:s0"}.get(call.uid, "runas_app:s0:c201,c256,c512,c768")
    full = f"uid={who} gid={who} groups={groups} context=u:r:{context}"
    call.print(str(call.uid) if call.options("ug")[0] else full)


@command("whoami")
def whoami(call: Call) -> None:
    call.print(user_name(call.uid))


@command("su")
def switch_user(call: Call) -> int:
    """A debug build's `su` takes a user and a program. A root manager's takes `-c` and a script."""
    root, directory = call.android.root, call.variables.get("PWD", "/")
    if root is None:
        # Not recorded as unknown: asking is how tools find out that a phone is not rooted.
        raise Failure("/system/bin/sh: su: inaccessible or not found", 127)
    if root == "magisk":
        call.android.root_prompts += 1
    match call.args:
        case ["-c", *script] if root == "magisk":
            return _run(call, ["sh", "-c", " ".join(script)], ROOT_UID, directory)
        case [] | ["0" | "root", *_] if root != "magisk":
            return _run(call, call.args[1:], ROOT_UID, directory)
    raise Failure(f"su: invalid uid/gid '{''.join(call.args[:1])}'")


@command("run-as")
def run_as(call: Call) -> int:
    if not call.args:
        raise Failure("run-as: usage: run-as <package-name> [--user <uid>] <command> [<args>]")
    name = call.args[0]
    package = call.android.packages.get(name)
    if not package:
        raise Failure(f"run-as: unknown package: {name}")
    if package.uid < FIRST_APP_UID:
        raise Failure(f"run-as: package not an application: {name}")
    if not package.debuggable:
        raise Failure(f"run-as: package not debuggable: {name}")
    return _run(call, call.args[1:], package.uid, f"/data/user/0/{name}")
