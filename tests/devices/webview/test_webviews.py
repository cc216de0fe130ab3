"""A real Chromium behind the virtual phone's socket. What counts is what the page itself says happened."""

import shutil

import pytest

from tests.support.needs import chromium
from tests.support.server import eventually
from tests.support.web import open_pages
from tests.traces.support import stored

SHOP = "dev.agentweb.shop"
PATIENCE = {"timeout_ms": 30_000}
PASSWORD = "tulip-9-Gravel"
BREAKS = f"console.error('Sent {PASSWORD}'); missing()"


pytestmark = pytest.mark.timeout(300)


@pytest.fixture(autouse=True)
def _end_chromium(phone):
    yield
    phone.reset()


def happened(page, event):
    eventually(lambda: event in page.events)
    assert [each for each in page.events if each.startswith(event.split()[0])][-1] == event
    page.events.clear()


def test_the_shop_is_paid_in_a_webview(session, phone):
    chromium()
    phone.launch(SHOP, ".CheckoutActivity")
    for name, text in {"full_name": "Ada", "phone": "5550001111", "postcode": "12345"}.items():
        session.do("action set-text", ref=f"id:{name}", text=text)
    assert not any("webview" in request.name for request in phone.requests)
    session.do("action tap", ref='text:"Pay by card"')
    session.do("wait text", text="Card number", **PATIENCE)
    session.do("action tap", ref='text:"Pay now"')
    session.do("wait text", text="Check the card number", **PATIENCE)

    typed = session.do("action set-text", ref='text:"Card number"', text="4242424242420005", secret=True)
    assert typed["text_result"] == "exact"
    session.do("action type", ref="label:Expiry", text="12")
    session.do("action type", text="/30")
    session.do("action type", ref='label:"Security code"', text="73")
    session.do("action type", text="1")
    session.do("action tap", ref=session.ref_of(label="Save this card"))
    shown = session.text("ui snapshot")
    assert 'checkbox "Save this card" checked' in shown
    assert '"Security code" value="•••" password' in shown
    session.do("action tap", ref='text:"Pay now"')
    session.do("wait text", text="Order placed", **PATIENCE)
    assert phone.orders[-1].details["card_last4"] == "0005"


PAGE = """<title>Awkward</title><body style="margin:0">
<div id=bar style="position:fixed; top:0; width:100%; height:40px; z-index:2; background:#fff">
  <button id=menu>Menu</button></div>
<p style="margin-top:50px">Total <b>$5</b>, see <a id=terms href="#">the terms</a>.</p>
<div id=card onclick="" style="height:30px">Open card</div>
<span style="opacity:0">Faded</span><span hidden>Folded</span>
<input id=secret type=password aria-label=Password oninput="this.setAttribute('value', this.value)">
<button id=off disabled>Off</button>
<style>.new::after { content: "New offer" }</style><span class=new></span>
<div id=host></div>
<div style="position:relative"><button id=under>Under</button>
  <div style="position:absolute; inset:0; background:#eee">We use cookies</div></div>
<div style="position:relative"><button id=glazed>Glazed</button>
  <div id=glass style="position:absolute; inset:0"></div></div>
<div id=rows style="height:40px; overflow:auto"><p style="height:200px; margin:0">First row</p>Last row</div>
<iframe src="/inner" style="height:50px; padding:7px"></iframe>
<iframe src="https://bank.test/" style="height:90px; transform:scale(.8)"></iframe>
<div style="height:900px"></div><button id=far>Far down</button><div style="height:100px"></div>
<script>host.attachShadow({mode: "open"}).innerHTML = "<button id=shaded>Shaded</button>"</script>"""
SITE = {
    "https://app.test/": PAGE,
    "https://app.test/inner": "<button id=near>Same site</button>",
    "https://bank.test/": "<input id=iban placeholder=IBAN><br><br><button id=confirm>Other site</button>",
}


def test_touches_text_and_checks_reach_an_awkward_page(session, phone):
    page = open_pages(phone, SITE)
    [webview] = page.webviews
    session.do("wait text", text="Other site", **PATIENCE)
    refs = {element["label"]: element["ref"] for element in session.do("ui snapshot")["elements"]}
    targets = {"Menu": "menu", "the terms": "terms", "Open card": "card", "Shaded": "shaded"}
    for label, name in (targets | {"Same site": "near", "Other site": "confirm"}).items():
        session.do("action tap", ref=refs[label])
        happened(page, f"click {name}")

    refusals = {"Under": '"We use cookies" covers it', "Glazed": "id=glass covers it", "Off": "disabled"}
    for label, why in refusals.items():
        assert why in session("action tap", ref=f"text:{label}", timeout_ms=0).error["message"]
    assert page.events == []
    verdicts = {
        text: session("expect text", text=text, timeout_ms=1)["verdict"]
        for text in ("Total $5", "New offer", "Glazed", "Under", "Faded", "Folded", "Last row", "Far down")
    }
    assert [text for text, verdict in verdicts.items() if verdict != "failed"] == [
        "Total $5",
        "New offer",
        "Glazed",
    ]

    assert session.do("action set-text", ref="label:IBAN", text="DE89 ü 🙂")["text_result"] == "exact"
    happened(page, "input iban")
    assert session.do("action clear", ref="id:iban")["text_result"] == "exact"
    session.do("action set-text", ref="id:secret", text=PASSWORD)
    assert webview.evaluate("secret.value") == PASSWORD
    session.do("action keyboard dismiss")
    assert any("Password" in message for message in webview.runtime.sent)
    assert not any(PASSWORD in message for message in webview.runtime.sent)

    session.do("action scroll-to", ref='text:"Far down"')
    session.do("action tap", ref='text:"Far down"')
    happened(page, "click far")
    # The first button is now under the fixed bar.
    webview.evaluate("scrollTo(0, terms.offsetTop - 10)")
    assert "covers it" in session("action tap", ref="id:terms", timeout_ms=0).error["message"]
    webview.evaluate("scrollTo(0, 0)")

    phone.android.touchscreen.pinch(((200, 700), (100, 600)), ((300, 800), (450, 950)), 100)
    assert webview.evaluate("visualViewport.scale") > 1.5
    webview.evaluate("host.scrollIntoView({block: 'center'}); new Promise(requestAnimationFrame)")
    session.do("action tap", ref="text:Shaded")
    happened(page, "click shaded")


def test_two_webviews_a_console_error_and_an_endpoint_that_stalls(session, phone):
    page = open_pages(
        phone,
        {"https://top.test/": "<input id=pin type=password aria-label=PIN><button id=upper>Send</button>"},
        {"https://low.test/?token=abc": f'<button id=lower onclick="{BREAKS}">Send</button>'},
    )
    session.do("wait exists", ref="id:lower", **PATIENCE)
    assert session("action tap", ref="text:Send", timeout_ms=0).code == "ERR_AMBIGUOUS_SELECTOR"
    session.do("action tap", ref="text:Send nth:1")
    happened(page, "click upper")
    session.do("action set-text", ref="id:pin", text=PASSWORD)

    session.do("trace start")
    replies = [session.do("action tap", ref="text:Send within:(id:web1)"), session.do("ui snapshot")]
    happened(page, "click lower")
    warned = " ".join(reply.json.get("warning", "") for reply in replies)
    assert "Sent " in warned
    assert "missing is not defined" in warned
    assert PASSWORD not in warned
    query = "SELECT log_file FROM traces_step WHERE diagnostic_id IN (?, ?) AND log_file <> ''"
    steps = session.server.rows(query, *(reply["diagnostic_id"] for reply in replies))
    logged = "".join(stored(session.server, step["log_file"]).decode() for step in steps)
    assert "E WebViewConsole: Uncaught ReferenceError: missing is not defined (https://low.test/:" in logged
    assert PASSWORD not in logged
    session.do("trace stop")

    key = session("expect text", text="Never shown", timeout_ms=1)["url"].split("/")[-2]
    query = "SELECT log_file FROM traces_bundle WHERE key = ? AND is_complete"
    [bundle] = eventually(lambda: session.server.rows(query, key))
    bundled = stored(session.server, bundle["log_file"]).decode()
    assert "E WebViewConsole: Uncaught ReferenceError: missing is not defined" in bundled
    assert PASSWORD not in bundled

    endpoint = page.webviews[0].runtime
    endpoint.responsive.clear()
    stalled = session("expect gone", ref="text:Send", timeout_ms=1)
    assert stalled["verdict"] == "undetermined"
    assert "does not answer" in stalled["warning"]
    assert '"Pages"' in session.text("ui snapshot")
    endpoint.responsive.set()
    session.do("wait exists", ref="id:lower", **PATIENCE)


def test_the_shop_says_so_where_there_is_no_chromium(session, phone, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _name: None)
    phone.launch(SHOP, ".PaymentActivity")
    session.do("expect text", text="needs a working Chromium")
