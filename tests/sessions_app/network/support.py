import http.client
import json
import zipfile
from contextlib import contextmanager

import psutil

from tests.support.scenes import SHOP


def fill_checkout(session, phone):
    phone.launch(SHOP, ".CheckoutActivity")
    with phone.android.changing():
        fields = phone.android.activities.top.fields
        for name, value in {"full_name": "Ada", "phone": "(555) 010-0199", "postcode": "12345"}.items():
            fields[name].value = value
    session.do("expect exists", ref="id:place_order")


@contextmanager
def connection_of(phone, package=SHOP):
    """An app's connection to the phone's proxy."""
    network = phone.android.network
    connection = http.client.HTTPConnection(*network.proxy)
    with network.connect(package, network.proxy) as connection.sock:
        connection.sock.settimeout(100)
        yield connection


def fetch(phone, method, url, body=None, headers=None, package=SHOP):
    with connection_of(phone, package) as connection:
        connection.request(method, url, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read()


@contextmanager
def tunnel(phone, host, port, context):
    with connection_of(phone) as connection:
        connection.sock.sendall(f"CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\n\r\n".encode())
        assert b" 200 " in connection.sock.recv(1024)
        with context.wrap_socket(connection.sock, server_hostname=host) as connection.sock:
            yield connection


def fetch_securely(phone, host, port, context):
    with tunnel(phone, host, port, context) as connection:
        connection.request("GET", "/secure", headers={"Host": f"{host}:{port}"})
        return connection.getresponse().read()


def proxies_of(rig):
    """The mitmdump processes of the rig's server, or of its worker."""
    owner = rig.team.workers[0] if rig.team else rig.server
    return [each for each in psutil.Process(owner.process.pid).children() if "mitmdump" in each.name()]


def requests_in(archive):
    with zipfile.ZipFile(archive) as members:
        return [json.loads(line) for line in members.read("agentweb/requests.ndjson").splitlines()]
