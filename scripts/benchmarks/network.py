"""Sends 50,000 requests from the virtual phone through the proxy, and shows what memory they leave behind.

It fails if the server or mitmdump grows by more than a tenth after the first fifth of them.
"""

import argparse
import json
import os
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.shared import print_machine, running_rig
from devices.virtual import VirtualPhone
from devices.virtual.apps.shop.backend import origin
from tests.sessions_app.network.support import connection_of, proxies_of

ROUNDS, CONNECTIONS, PER_CONNECTION = 5, 4, 250
MOST_GROWTH = 1.1


def order_on_one_connection(phone: VirtualPhone) -> None:
    with connection_of(phone) as connection:
        for _ in range(PER_CONNECTION):
            body = json.dumps({"items": {os.urandom(8).hex(): 1 for _ in range(20)}})
            headers = {"Authorization": f"Bearer {os.urandom(16).hex()}"}
            connection.request("POST", f"{origin()}/api/orders", body, headers)
            with connection.getresponse() as response:
                assert (response.status, bool(response.read())) == (201, True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=50_000)
    connections = max(1, parser.parse_args().requests // ROUNDS // PER_CONNECTION)
    print_machine()
    with running_rig() as rig, ThreadPoolExecutor(CONNECTIONS) as threads:
        session = rig.server.open_session(rig.serial)
        session.do("network start")
        processes = {"server": psutil.Process(rig.server.info["pid"]), "mitmdump": proxies_of(rig)[0]}
        idle_cpu_s = {name: sum(each.cpu_times()[:2]) for name, each in processes.items()}
        memory, sent = [], 0
        for _ in range(ROUNDS):
            list(threads.map(order_on_one_connection, [rig.phone] * connections))
            sent += connections * PER_CONNECTION
            assert session.do("network list")["total"] == sent
            memory.append({name: each.memory_info().rss / 2**20 for name, each in processes.items()})
            sizes = ", ".join(f"{name} {mib:.1f} MiB" for name, mib in memory[-1].items())
            print(f"{sent:,} requests: {sizes}", flush=True)
        growth = {name: memory[-1][name] / memory[0][name] for name in processes}
        for name, each in processes.items():
            cpu_ms = (sum(each.cpu_times()[:2]) - idle_cpu_s[name]) * 1000 / sent
            print(f"{name}: {growth[name]:.2f}x its memory at one fifth; {cpu_ms:.2f} ms of CPU a request")
    return int(max(growth.values()) > MOST_GROWTH)
