"""Users of a test's server, other than its owner."""

import re
import secrets
from dataclasses import dataclass
from http.cookies import SimpleCookie
from urllib.parse import urlencode, urlsplit

from tests.support.server import SPECS, Server

PASSWORD = "a tall blue kettle"


@dataclass
class Person:
    server: Server
    name: str
    token: str
    token_id: str
    # The path of the link by which they would set a password.
    invitation: str

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.token}"}

    def call(self, command, *, headers=None, **fields):
        return call(self.server, command, self.headers | (headers or {}), **fields)


def call(server, command, headers=None, *, as_text=False, **fields):
    """As `Server.call`, and a GET's fields go in its query."""
    spec = SPECS[command]
    if spec["method"] == "POST" or "{" in spec["route"]:
        return server.call(command, as_text=as_text, headers=headers, **fields)
    headers = ({"Accept": "text/plain"} if as_text else {}) | (headers or {})
    return server.request("GET", f"/api/v1{spec['route']}?{urlencode(fields)}", headers=headers)


def member(server, role, name=None):
    """A new user, with a token of the same role."""
    name = name or f"{role}-{secrets.token_hex(3)}"
    invited = server.call("user invite", name=name, role=role)
    assert invited.code is None, invited.text
    made = server.call("token create", name="tests", role=role, user=name)
    return Person(server, name, made["secret"], made["token"]["token_id"], urlsplit(invited["link"]).path)


class Visitor:
    """A browser's cookies and forms, without the browser."""

    def __init__(self, server, headers=None):
        self.server = server
        self.cookies = SimpleCookie()
        self._headers = headers or {}

    @property
    def headers(self):
        jar = {name: morsel.value for name, morsel in self.cookies.items() if morsel.value}
        csrf = next((value for name, value in jar.items() if "csrf" in name), "")
        return {"Cookie": "; ".join(map("=".join, jar.items())), "X-CSRFToken": csrf, **self._headers}

    def request(self, method, path, body=None, headers=None):
        answer = self.server.request(method, path, body, self.headers | (headers or {}), signed=False)
        for line in answer.headers.get_all("set-cookie", []):
            self.cookies.load(line)
        return answer

    def get(self, path):
        return self.request("GET", path)

    def submit(self, path, **fields):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.request("POST", path, urlencode(fields).encode(), form)

    def join(self, invitation, password=PASSWORD):
        self.get(invitation)
        return self.submit(invitation, password=password, again=password)

    def sign_in(self, name, password=PASSWORD, **fields):
        self.get("/sign-in/")
        return self.submit("/sign-in/", name=name, password=password, **fields)

    @property
    def name(self):
        """Who the server takes it for, or None."""
        return self.get("/api/v1/users/whoami").json.get("name")


def fault_on(page):
    found = re.search(r'role="alert">.*?<strong>(.*?)</strong>', page.text, re.DOTALL)
    return found and found[1]
