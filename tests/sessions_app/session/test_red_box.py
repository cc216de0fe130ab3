"""React Native's red box is reported like a crash."""

from devices.screen import read_screen
from devices.screen.red_box import may_have_red_box, red_box
from tests.support import needs


def screen(*texts, last_id=""):
    ids = [""] * (len(texts) - 1) + [last_id]
    nodes = (
        f'<node class="android.widget.TextView" package="com.rn.app" text="{text}" resource-id="{name}" '
        f'clickable="true" bounds="[0,{200 + 150 * row}][1080,{340 + 150 * row}]"/>'
        for row, (text, name) in enumerate(zip(texts, ids, strict=True))
    )
    return (
        f'<hierarchy><node package="com.rn.app" bounds="[0,0][1080,2400]">{"".join(nodes)}</node></hierarchy>'
    )


def log_box(title):
    return screen(
        "Log 1 of 1", title, "x is undefined", "Call Stack", "pay", "Cart.tsx:42:7", "Dismiss", "Minimize"
    )


def test_it_is_told_once_on_the_tap_that_caused_it_and_gets_a_bundle(session, phone):
    phone.show(screen("Pay"), log_box("Render Error"), screen("Back again"))

    answer = session.do("action tap", ref="text:Pay", settle=True)

    (crash,) = answer["crashes"]
    assert (crash["kind"], crash["package"]) == ("javascript", "com.rn.app")
    assert (crash["summary"], crash["stack"]) == ("Render Error: x is undefined", ["pay@Cart.tsx:42:7"])
    assert "/bundles/" in answer["url"]
    assert "crashes" not in session.do("action tap", ref="text:Dismiss", settle=True).json


def test_a_flow_that_ends_in_one_fails(session, phone):
    phone.show(screen("Pay"), log_box("Uncaught Error"))

    assert "x is undefined" in session("task script run", script="tap text:Pay").error["message"]


def test_the_native_one_counts_and_a_warning_or_a_page_about_errors_does_not():
    native = screen("Unable to load script.", "RELOAD", last_id="com.rn.app:id/rn_redbox_reload_button")

    assert may_have_red_box(native)
    assert red_box(read_screen(native)).summary == "Unable to load script."
    assert red_box(read_screen(log_box("Console Warning"))) is None
    assert red_box(read_screen(screen("Syntax Error", "What it means", "Call Stack", "Next"))) is None


def test_of_the_real_screens_only_the_red_box_is_one():
    found = {
        path.name: red_box(read_screen(path.read_bytes())) for path in needs.captures().glob("screens/*.xml")
    }

    ((name, box),) = [(name, box) for name, box in found.items() if box]
    assert name == "react-native-redbox-error.xml"
    assert box.summary.startswith('Uncaught Error: Requiring unknown module "1351"')
    assert (box.stack[0], len(box.stack)) == ("unknownModuleError@require.js:282:17", 10)
