"""Runs parsed shell scripts against the table of commands."""

import contextlib
import fnmatch
import re
import threading
from dataclasses import replace

from ..pipes import Hangup, Pipe, Sink
from . import commands as commands  # importing them fills the table
from .call import COMMANDS, Call, Failure, Unsupported, command, look_up
from .syntax import (
    For,
    If,
    Node,
    Pipeline,
    Redirected,
    Script,
    ShellSyntaxError,
    Simple,
    Subshell,
    Word,
    parse,
)

SHELL = "/system/bin/sh"
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=", re.ASCII)


class _Exit(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class _Capture:
    def __init__(self) -> None:
        self.data = bytearray()

    def write(self, data: bytes) -> None:
        self.data += data

    def flush(self) -> None:
        pass


def run_script(source: str, call: Call) -> int:
    try:
        return _Shell().run_isolated(parse(source), call)
    except ShellSyntaxError as error:
        call.android.records.unknown_commands.add(source)
        call.warn(f"{SHELL}: {error}")
        return 1


class _Shell:
    def __init__(self) -> None:
        self._jobs: list[threading.Thread] = []

    def run_isolated(self, node: Node, call: Call) -> int:
        """As a subshell: its variables and its `exit` stay inside."""
        try:
            return self.run(node, replace(call, variables=dict(call.variables)))
        except _Exit as leaving:
            return leaving.status
        finally:
            self._wait()

    def _wait(self) -> None:
        while self._jobs:
            self._jobs.pop().join()

    def run(self, node: Node, call: Call) -> int:
        status = 0
        match node:
            case Simple():
                return self._run_simple(node, call)
            case Redirected():
                return self._run_redirected(node, call)
            case Pipeline():
                status = _run_pipeline(node.stages, call)
                return int(not status) if node.negated else status
            case Subshell(background=True):
                self._jobs.append(_spawn(node.body, call))
            case Subshell():
                return _Shell().run_isolated(node.body, call)
            case If():
                return self.run(node.otherwise if self.run(node.condition, call) else node.then, call)
            case For():
                for value in [field for word in node.values for field in _expand(word, call)]:
                    call.variables[node.variable] = value
                    status = self.run(node.body, call)
            case Script():
                for operator, step in node.steps:
                    if operator == ";" or (operator == "&&") == (status == 0):
                        status = self.run(step, call)
                        call.variables["?"] = str(status)
        return status

    def _run_simple(self, node: Simple, call: Call) -> int:
        words, assigned = list(node.words), {}
        while words and words[0][0][::2] == ("text", False) and _ASSIGNMENT.match(words[0][0].value):
            name, _, value = _expand_whole(words.pop(0), call).partition("=")
            assigned[name] = value
        argv = [field for word in words for field in _expand(word, call)]
        if not argv:
            call.variables.update(assigned)
            substituted = any(piece.kind == "command" for word in node.words for piece in word)
            return int(call.variables["?"]) if substituted else 0
        if argv == ["wait"]:
            self._wait()
            return 0
        return execute(argv, replace(call, variables=call.variables | assigned) if assigned else call)

    def _run_redirected(self, node: Redirected, call: Call) -> int:
        files, stdin = call.files, call.stdin
        sinks: dict[str, Sink] = {"1": call.stdout, "2": call.stderr}
        written: list[tuple[str, _Capture]] = []
        for descriptor, operator, word in node.redirects:
            target = _expand_whole(word, call)
            try:
                if operator == "<":
                    stdin = Pipe.holding(b"" if target == "/dev/null" else files.read(target))
                elif operator == ">&":
                    sinks[str(descriptor)] = sinks.get(target, _Capture())
                else:
                    capture = sinks[str(descriptor)] = _Capture()
                    if target != "/dev/null":
                        capture.write(files.read(target) if operator == ">>" and files.find(target) else b"")
                        files.write(target, bytes(capture.data))
                        written.append((target, capture))
            except OSError as error:
                call.warn(
                    f"{SHELL}: can't {'open' if operator == '<' else 'create'} {target}: {error.strerror}"
                )
                return 1
        try:
            return self.run(node.body, replace(call, stdin=stdin, stdout=sinks["1"], stderr=sinks["2"]))
        finally:
            for path, capture in written:
                with contextlib.suppress(OSError):
                    files.write(path, bytes(capture.data))


def _spawn(node: Node, call: Call, output: Pipe | None = None) -> threading.Thread:
    def run() -> None:
        try:
            with contextlib.suppress(Hangup, ShellSyntaxError):
                _Shell().run_isolated(node, replace(call, stdout=output or call.stdout))
        finally:
            if output:
                output.close()

    thread = threading.Thread(target=run, name="virtual-job", daemon=True)
    thread.start()
    return thread


def _run_pipeline(stages: tuple[Node, ...], call: Call) -> int:
    pipes, threads = [], []
    for stage in stages[:-1]:
        pipes.append(Pipe())
        threads.append(_spawn(stage, call, pipes[-1]))
        call = replace(call, stdin=pipes[-1])
    try:
        return _Shell().run_isolated(stages[-1], call)
    finally:
        for pipe in pipes:
            pipe.close()
        # A follower such as logcat sleeps until the log grows, and only then sees its pipe closed.
        if any(thread.is_alive() for thread in threads):
            call.android.log.wake_readers()


def execute(argv: list[str], call: Call) -> int:
    android, line = call.android, " ".join(argv)
    delay = android.delay_for(line)
    call.sleep(delay.before)
    try:
        if not (found := look_up(argv)):
            raise Unsupported(f"{SHELL}: {argv[0]}: inaccessible or not found", 127)
        name, args = found
        if answer := android.faults.answer_for(line):
            call.stdout.write(answer.output.encode())
            return answer.status
        status = COMMANDS[name](replace(call, name=name, args=args)) or 0
    except Failure as failure:
        if isinstance(failure, Unsupported):
            android.records.unknown_commands.add(line)
        call.warn(failure.message)
        status = failure.status
    call.sleep(delay.after)
    return status


def _value(kind: str, value: str, call: Call) -> str:
    if kind == "variable":
        return call.variables.get(value, "")
    if kind == "command":
        output = _Capture()
        call.variables["?"] = str(run_script(value, replace(call, stdout=output)))
        return output.data.decode(errors="replace").rstrip("\n")
    return value


def _expand_whole(word: Word, call: Call) -> str:
    return "".join(_value(piece.kind, piece.value, call) for piece in word)


def _expand(word: Word, call: Call) -> list[str]:
    """Tilde, variables and substitutions, then field splitting and file name patterns."""
    fields: list[str | None] = [None]
    for position, (kind, source, quoted) in enumerate(word):
        value = _value(kind, source, call)
        if kind == "text" and not quoted and position == 0 and f"{value}/".startswith("~/"):
            value = call.variables["HOME"] + value[1:]
        first, *others = [value] if quoted or kind == "text" else re.split(r"[ \t\n]+", value)
        if first or quoted:
            fields[-1] = (fields[-1] or "") + first
        fields += [other or None for other in others]
    found = [field for field in fields if field is not None]
    if any(kind == "text" and not quoted and set(value) & set("*?[") for kind, value, quoted in word):
        return [path for pattern in found for path in _glob(pattern, call)]
    return found


def _glob(pattern: str, call: Call) -> list[str]:
    directory, slash, name = pattern.rpartition("/")
    try:
        names = fnmatch.filter(call.files.children(directory), name)
    except OSError:
        names = []
    return [f"{directory}{slash}{name}" for name in names if not name.startswith(".")] or [pattern]


@command("sh")
def sh(call: Call) -> int:
    if call.args[:1] == ["-c"]:
        return run_script("".join(call.args[1:2]), call)
    if call.args:
        return run_script(b"".join(call.read_inputs(call.args[:1])).decode(errors="replace"), call)
    # Reading commands as they arrive, a line at a time.
    shell, status, pending = _Shell(), 0, b""
    for chunk in call.stdin:
        *lines, pending = (pending + chunk.replace(b"\r", b"\n")).split(b"\n")
        for line in lines:
            try:
                status = shell.run(parse(line.decode(errors="replace")), call)
            except ShellSyntaxError as error:
                call.warn(f"{SHELL}: {error}")
            call.stdout.flush()
    return run_script(pending.decode(errors="replace"), call) if pending else status


@command("exit")
def exit_shell(call: Call) -> int:
    raise _Exit(call.number(call.args[0] if call.args else call.variables["?"]))


@command("trap")
def trap(call: Call) -> None:
    """No signal is sent here: a script whose stream has closed goes on until it sleeps or prints."""
    if call.args != ["", "HUP"]:
        raise Unsupported("trap: only ignoring HUP is simulated")


@command("export")
def export(call: Call) -> None:
    call.variables.update(arg.partition("=")[::2] for arg in call.args if _ASSIGNMENT.match(arg))


@command("cd")
def change_directory(call: Call) -> None:
    path = "".join(call.args[:1]) or call.variables["HOME"]
    try:
        call.files.children(path)
    except OSError as error:
        raise Failure(f"{SHELL}: cd: {path}: {error.strerror}", 2) from None
    call.variables["PWD"] = call.files.resolve(path)


@command("exec")
def replace_shell(call: Call) -> int:
    if call.args:
        raise _Exit(execute(call.args, call))
    return 0


@command("toybox", "nohup")
def run_argument(call: Call) -> int:
    return execute(call.args, call) if call.args else 0


@command("which")
def which(call: Call) -> int:
    programs = {name.partition(" ")[0] for name in COMMANDS}
    found = [name for name in call.args if name in programs and (name != "su" or call.android.root)]
    debug_builds_own = ["su"] if call.android.root != "magisk" else []
    call.print(*(f"/system/{'xbin' if name in debug_builds_own else 'bin'}/{name}" for name in found))
    return int(found != call.args)
