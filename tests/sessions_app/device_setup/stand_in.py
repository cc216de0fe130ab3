"""Stands in for the SDK's `emulator`: a virtual phone, with a console of its own on loopback.

Each line that it is given, on its command line or its console, is added to the file that STAND_IN_LOG names.
"""

import copy
import os
import socket
import sys
import threading
from pathlib import Path

AVDS = ("Pixel", "Never_boots", "No_image")
TOKEN = "k3Jx9/pQ+token"
GREETING = "Android Console: type 'help' for a list of commands\nOK"


def note(line):
    with Path(os.environ["STAND_IN_LOG"]).open("a") as log:
        log.write(f"{line}\n")


class Console:
    def __init__(self, phone):
        self.phone = phone
        self.snapshots = {}
        self.is_paused = False

    def serve(self, connection):
        def say(text):
            connection.sendall(f"{text}\n".replace("\n", "\r\n").encode())

        with connection, connection.makefile() as lines:
            say(
                "Android Console: Authentication required\n"
                "Android Console: type 'auth <auth_token>' to authenticate\nOK"
            )
            if lines.readline().split() != ["auth", TOKEN]:
                say("KO: authentication token does not match ~/.emulator_console_auth_token")
                return
            say(GREETING)
            for line in map(str.strip, lines):
                note(line)
                if line == "quit":
                    return
                say(self.answer(line.split()))
                if line == "kill":
                    os._exit(0)

    def answer(self, words):
        android = self.phone.android
        match words:
            case ["kill"]:
                return "OK: killing emulator, bye bye\nOK"
            case ["avd", "stop" | "start" as verb]:
                if self.is_paused == (verb == "stop"):
                    return f"KO: virtual device already {'stopped' if self.is_paused else 'running'}"
                self.is_paused = verb == "stop"
            case ["avd", "snapshot", "list"]:
                rows = [
                    f"--        {name:20} 68M 2026-01-02 03:04:05   00:02:10.039" for name in self.snapshots
                ]
                heading = [
                    "List of snapshots present on all disks:",
                    "ID        TAG        VM SIZE   DATE   VM CLOCK",
                ]
                return "\n".join([*(heading + rows if rows else ["There is no snapshot available."]), "OK"])
            case ["avd", "snapshot", "save", "too-large"]:
                return "KO: Snapshot save failure: not enough disk space"
            case ["avd", "snapshot", "save", name]:
                self.snapshots[name] = copy.deepcopy(android.settings)
            case ["avd", "snapshot", "load", name] if name == "stale" or name not in self.snapshots:
                return (
                    "KO: Error -1 from the snapshot callback\n"
                    "KO: Snapshot load failure: different emulator features"
                )
            case ["avd", "snapshot", "load", name]:
                with android.changing():
                    android.settings = copy.deepcopy(self.snapshots[name])
            case _:
                return "KO: unknown command, try 'help'"
        return "OK"


def main(words):
    if words == ["-list-avds"]:
        print("INFO    | Storing crashdata in: /tmp/emu-crash.db", *AVDS, sep="\n")
        return
    note(f"{os.getpid()} {' '.join(words)}")
    avd, port = words[words.index("-avd") + 1], int(words[words.index("-port") + 1])
    if avd == "No_image":
        sys.exit("FATAL   | Broken AVD system path. Check your ANDROID_SDK_ROOT value")

    from devices.virtual import VirtualPhone

    listener, phone = socket.create_server(("127.0.0.1", port)), VirtualPhone()
    phone.faults.answer("getprop sys.boot_completed", "\n")
    phone.listen(port + 1)
    # As the emulator does, it tells the adb server where its adbd is.
    with socket.create_connection(("127.0.0.1", int(os.environ["ANDROID_ADB_SERVER_PORT"]))) as adb:
        request = f"host:emulator:{port + 1}"
        adb.sendall(f"{len(request):04x}{request}".encode())
        adb.recv(4)
    print("INFO    | Booting", flush=True)
    if avd != "Never_boots":
        threading.Timer(0.3, phone.faults.clear).start()
    console = Console(phone)
    while True:
        threading.Thread(target=console.serve, args=[listener.accept()[0]], daemon=True).start()


if __name__ == "__main__":
    main(sys.argv[1:])
