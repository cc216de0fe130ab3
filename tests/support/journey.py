"""A new user's journey through the demo shop. Each ref, link and option is taken from an earlier reply."""

import json
import re
import shlex
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.support.scenes import SHOP

EMAIL, PASSWORD, PRODUCT = "ada@example.com", "quince-jelly-7", "Amber Mug"
CRASH = "Crash requested from the account page"


class Move(NamedTuple):
    verb: str
    # The words on the element, or the text that is expected.
    words: str = ""
    text: str = ""


# What there is to do on each screen, once it has been seen. The first "Add" is the product's.
SCREENS = [
    [Move("fill", "Email", EMAIL), Move("fill", "Password", PASSWORD), Move("tap", "Sign in")],
    [Move("tap", "Add"), Move("tap", "Cart")],
    [Move("tap", "Checkout")],
    [
        Move("fill", "Full name", "Ada Shopper"),
        Move("fill", "Phone number", "5550100199"),
        Move("fill", "Postcode", "12345"),
        Move("hide keyboard"),
        Move("tap", "Place order"),
    ],
    [Move("expect", "Order placed"), Move("tap", "Continue shopping")],
    [Move("tap", "Account")],
    [Move("tap", "Crash the app")],
]


@dataclass
class Transcript:
    """What an agent would write and read. A call is one command or one tool call."""

    calls: list[tuple[str, str]] = field(default_factory=list)

    def note(self, sent, received):
        self.calls.append((sent, received))
        return received

    def latest(self, pattern):
        """The first match in the last reply that has one."""
        found = next(filter(None, (re.search(pattern, reply) for _, reply in reversed(self.calls))), None)
        assert found, f"No reply has {pattern}:\n{self}"
        return found[1]

    @property
    def bytes_sent(self):
        return sum(len(sent.encode()) for sent, _ in self.calls)

    @property
    def bytes_received(self):
        return sum(len(received.encode()) for _, received in self.calls)

    def __str__(self):
        return "\n".join(f"> {sent}\n{received.rstrip()}" for sent, received in self.calls)


class ByCli:
    def __init__(self, server, folder):
        self.transcript, self._server, self._folder = Transcript(), server, folder

    def shell(self, *words):
        ran = self._server.cli(*words, cwd=self._folder)
        self.transcript.note(shlex.join(words), ran.stdout + ran.stderr)
        assert ran.returncode == 0, self.transcript
        return ran.stdout

    def begin(self):
        self.shell("session", "start")

    def call(self, command, **fields):
        return self.shell(*self._words(command, fields))

    def act(self, steps):
        """`steps` are commands with their fields. The last shows what they changed."""
        lines = [self._words(command, fields) for command, fields in steps]
        if len(lines) > 1:
            return self.shell("batch", "--settle", *map(shlex.join, lines))
        return self.shell(*lines[0], "--settle")

    @staticmethod
    def _words(command, fields):
        words = command.split()
        for name, value in fields.items():
            flag = {"before_crash": "--before-crash", "output_path": "-o"}.get(name)
            words += [value] if flag is None else [flag] if value is True else [flag, value]
        return words


class ByMcp(ByCli):
    """`task test` is still run in a shell, as CI would run it."""

    def __init__(self, server, folder, agent):
        super().__init__(server, folder)
        self._agent = agent

    def begin(self):
        pass

    def call(self, command, **fields):
        tool = re.sub("[ -]", "_", command)
        if command in ("app reset", "task record"):
            return self.call("batch", commands=[{"command": tool, **fields}])
        result = self._agent(tool, **fields)
        self.transcript.note(f"{tool} {json.dumps(fields, separators=(',', ':'))}", result.text)
        assert not result.is_error, self.transcript
        return result.text

    def act(self, steps):
        if len(steps) == 1:
            return self.call(steps[0][0], **steps[0][1])
        commands = [{"command": re.sub("[ -]", "_", command), **fields} for command, fields in steps]
        return self.call("batch", commands=commands)


def _step(move, transcript):
    if move.verb == "hide keyboard":
        return "action keyboard dismiss", {}
    if move.verb == "expect":
        return "expect exists", {"ref": f"text:{move.words}"}
    ref = transcript.latest(rf'\^(g\d+a\d+) \w+ "{move.words}"')
    return ("action set-text", {"ref": ref, "text": move.text}) if move.text else ("action tap", {"ref": ref})


def walk(way, *, in_batches):
    """Signs in, buys, crashes the app, reads the bundle, and saves a flow that then passes."""
    transcript = way.transcript
    way.begin()
    opening = [("app reset", {"package": SHOP}), ("app launch", {"package": SHOP})]
    if not in_batches:
        way.call(opening.pop(0)[0], package=SHOP)
    way.act(opening)
    for screen in SCREENS:
        for moves in [screen] if in_batches else [[move] for move in screen]:
            steps = [_step(move, transcript) for move in moves]
            if moves[-1].verb == "expect":
                way.call(steps[0][0], **steps[0][1])
            else:
                way.act(steps)
    bundle = way.call("failure show", id=transcript.latest(r"\n! .*\nSee (\S+)"))
    assert CRASH in bundle, transcript
    way.call("task record", before_crash=True, output_path="journey.aea")
    way.call("session stop")
    variable = transcript.latest(r"Run it with --secret (\w+)=VALUE\.")
    way.shell("task", "test", "journey.aea", "--secret", f"{variable}={PASSWORD}")
    return transcript
