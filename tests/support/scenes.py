"""Small hand-written screens for `VirtualPhone.show`, and ways to read what the phone received."""

from xml.sax.saxutils import quoteattr

SHOP = "dev.agentweb.shop"
FULL = (0, 0, 1080, 2400)


def view(bounds, *children, kind="android.widget.FrameLayout", **attributes):
    left, top, right, bottom = bounds
    stated = {"class": kind, "bounds": f"[{left},{top}][{right},{bottom}]", "enabled": True}
    stated |= {name.replace("_", "-"): value for name, value in attributes.items()}
    written = " ".join(
        f"{name}={quoteattr(str(value).lower() if isinstance(value, bool) else str(value))}"
        for name, value in stated.items()
    )
    return f"<node {written}>{''.join(children)}</node>"


def button(text, bounds=(40, 400, 1040, 540), **attributes):
    return view(bounds, kind="android.widget.Button", text=text, clickable=True, **attributes)


def label(text, bounds=(40, 200, 1040, 300), **attributes):
    return view(bounds, kind="android.widget.TextView", text=text, **attributes)


def window(*children, bounds=FULL, package="com.example.app", **attributes):
    return view(bounds, *children, package=package, **attributes)


def scene(*windows):
    return f'<hierarchy rotation="0">{"".join(windows)}</hierarchy>'


def screen(*children):
    return scene(window(*children))


def nested(depth, leaf):
    for _ in range(depth):
        leaf = view(FULL, leaf)
    return leaf


def tapped(phone):
    """What each tap reached: its text, else its description, else its id."""
    elements = [received.element for received in phone.inputs if received.kind == "tap"]
    return [e and (e.text or e.description or e.resource_id.rpartition("/")[2]) for e in elements]


def calls(phone, name):
    return [request for request in phone.requests if request.name.startswith(name)]
