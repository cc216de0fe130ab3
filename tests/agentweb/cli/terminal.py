import fcntl
import os
import pty
import subprocess
import termios
from contextlib import suppress


def _take_the_terminal():
    os.setsid()
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


def on_a_terminal(words, env, *, typed="", **options):
    """All that a program shows on a terminal. Any stream that is not in `options` is that terminal."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 200))
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs} | options
    with subprocess.Popen(words, env={**env, "TERM": "xterm"}, preexec_fn=_take_the_terminal, **streams):
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        # Linux ends a terminal's output with an error.
        with suppress(OSError):
            while block := os.read(ours, 1 << 16):
                shown += block
    os.close(ours)
    return shown.decode(errors="replace")
