"""Ways to look at the dashboard as a person does."""

import base64
import io

from axe_playwright_python.base import AXE_SCRIPT
from PIL import Image
from playwright.sync_api import expect

from tests.support.people import Visitor
from tests.support.scenes import calls
from tests.support.server import eventually

_PIXEL = """([x, y]) => {
  const canvas = document.querySelector("#mirror canvas");
  const { data } = canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1);
  return [...data.slice(0, 3)];
}"""
DISPLAY = (1080, 2400)


def watch(page, session):
    """Opens the session's page, and waits for its picture and its tree."""
    page.goto(f"/sessions/{session.id}/")
    wait_until_live(page)
    expect(page.locator("#elements")).to_be_visible()


def signed_in_as(person, open_page, **options):
    visitor = Visitor(person.server)
    visitor.join(person.invitation)
    page = open_page(person.server, signed_in=False, **options)
    url = person.server.url
    page.context.add_cookies(
        [{"name": name, "value": it.value, "url": url} for name, it in visitor.cookies.items()]
    )
    return page


def wait_until_live(page):
    expect(page.locator("#mirror")).to_have_attribute("data-state", "live")


def element(page, text):
    return page.get_by_role("listbox", name="Elements").get_by_role("option").filter(has_text=text)


def steps(page):
    return page.get_by_role("listbox", name="Steps").get_by_role("option")


def open_panel(page, session):
    page.goto(f"/sessions/{session.id}/")
    page.get_by_role("tab", name="Debugger").click()
    return page.locator("#debugger")


def variable(panel, name):
    return panel.locator(f'.variable:has(> .name:text-is("{name}"))')


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def click_again(page):
    """The second half of a double click, where the pointer is. By then the page has answered the first."""
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def mirror_pixel(page, x, y):
    return page.evaluate(_PIXEL, [x / DISPLAY[0], y / DISPLAY[1]])


def wait_for_phones_picture(page, phone, at=(60, 1500)):
    """Until the mirror has the colour that the phone really shows there."""
    wanted = Image.open(io.BytesIO(phone.screenshot())).convert("RGB").getpixel(at)
    eventually(lambda: all(abs(a - b) < 16 for a, b in zip(mirror_pixel(page, *at), wanted, strict=True)))
    return wanted


def on_page(page, x, y, surface="#mirror canvas"):
    """Where a pixel of the display is in the browser's window."""
    box = page.locator(surface).bounding_box()
    return box["x"] + box["width"] * x / DISPLAY[0], box["y"] + box["height"] * y / DISPLAY[1]


def outlines(page, kind):
    """The bounds of the boxes of one kind that are drawn over the screen."""
    return page.locator(f".drawing rect.{kind}").evaluate_all(
        "boxes => boxes.map(box => box.getBBox()).map(b => [b.x, b.y, b.x + b.width, b.y + b.height])"
    )


def log_followers(phone):
    return calls(phone, "logcat -v threadtime -T 500")


def drop(page, name, content):
    files = page.evaluate_handle(
        """([name, encoded]) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0))], name));
          return transfer;
        }""",
        [name, base64.b64encode(content).decode()],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": files})


_CUT_OFF = """() => [...document.querySelectorAll("a, button, input, select, canvas")]
  .filter((control) => control.checkVisibility())
  .filter((control) => control.getBoundingClientRect().right > innerWidth)
  .map((control) => control.outerHTML)"""
# Only these come back: Playwright takes longer to carry the whole result than axe takes to find it.
_VIOLATIONS = """async (within) =>
  (await axe.run(within ?? document, { resultTypes: ["violations"], preload: false })).violations"""


def on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})


def width_of(locator):
    return locator.bounding_box()["width"]


def serious_findings(page, within=None):
    page.wait_for_load_state("domcontentloaded")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    found = page.evaluate(_VIOLATIONS, within)
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [
        f"{each['id']}: {node['html']} {node['failureSummary']}" for each in serious for node in each["nodes"]
    ]


def faults_of(page, within=None):
    faults = serious_findings(page, within)
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append("The page scrolls sideways.")
    return faults + page.evaluate(_CUT_OFF)
