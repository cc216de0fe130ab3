import base64
import http.client
import io
import json

import adbutils
import pytest
from PIL import Image
from uiautomator2.exceptions import RPCUnknownError, UiObjectNotFoundError

from devices.virtual.automation import server
from tests.devices.virtual.driver import FULL, SHOP, Driver, node, screen
from tests.devices.virtual.hooks import on_call

FIELD = "android.widget.EditText"


def open_http(driver: Driver) -> http.client.HTTPConnection:
    driver.u2.jsonrpc.ping()
    connection = http.client.HTTPConnection("localhost")
    connection.sock = driver.device.create_connection(adbutils.Network.TCP, 9008)
    connection.sock.settimeout(10)
    return connection


def test_the_first_element_of_the_home_screen_is_an_app_icon(driver: Driver) -> None:
    first = next(
        each for each in driver.tree().iter("node") if each.get("text") or each.get("clickable") == "true"
    )
    assert (first.get("text"), first.get("clickable")) == ("Shop", "true")


def test_windows_come_in_no_fixed_order(driver: Driver) -> None:
    def position_of(package: str) -> int:
        return [root.get("package") for root in driver.tree()].index(package)

    on_the_launcher = position_of("com.android.launcher3")
    driver.phone.launch("com.android.settings")
    assert position_of("com.android.settings") != on_the_launcher


def test_emoji_and_illegal_characters_become_dots(driver: Driver) -> None:
    driver.phone.show(screen(node(FULL, text="a👍b&#0;\x1b&#55357; &lt;中&#10;")))
    assert driver.texts() == ["a..b... <中\n"]


def test_the_depth_limit_cuts_without_a_mark(driver: Driver) -> None:
    tree = node(FULL, text="deep", clickable=True)
    for _ in range(1200):
        tree = node(FULL, tree)
    driver.phone.show(screen(tree))
    assert driver.texts() == driver.texts(max_depth=1199) == []
    assert driver.texts(max_depth=1200) == driver.texts(compressed=True, max_depth=1) == ["deep"]
    driver.u2.click(5, 5)
    assert driver.phone.inputs[-1].effect == "click"


def test_invisible_children_are_left_out_but_keep_their_index(driver: Driver) -> None:
    driver.phone.show(screen(node(FULL, node(FULL, text="a", visible_to_user="false"), node(FULL, text="b"))))
    assert [(child.get("index"), child.get("text")) for child in driver.tree()[0]] == [("1", "b")]


def test_plain_selectors_see_every_window_and_count_only_the_active_one(driver: Driver) -> None:
    back = driver.u2(description="Back")
    assert (bool(back.exists), back.count, back.info["packageName"]) == (True, 0, "com.android.systemui")
    icons = driver.u2(resourceIdMatches=".*:id/workspace").child(clickable=True)
    assert [icons[place].info["text"] for place in range(len(icons))] == ["Shop", "Settings"]
    with pytest.raises(UiObjectNotFoundError):
        driver.u2.jsonrpc.objInfo(driver.u2(text="Nothing").selector)


def test_a_selector_field_outside_the_mask_is_ignored(driver: Driver) -> None:
    assert driver.u2.jsonrpc.exist({"text": "Nothing"}) is True
    assert driver.u2.jsonrpc.exist({"text": "Nothing", "mask": 1}) is False


def test_set_text_taps_first_unless_the_selector_has_an_instance(driver: Driver) -> None:
    field = node("[0,1900][1080,2000]", cls=FIELD, id="code", clickable=True, focused=True)
    keys = node("[0,1500][1080,2400]", window_type="keyboard", clickable=True)
    driver.phone.show(screen(node(FULL, field), keys))
    driver.u2(focused=True).set_text("one")
    driver.u2(focused=True, instance=0).set_text("two")
    received = [(each.kind, each.window_kind) for each in driver.phone.inputs]
    assert received == [("tap", "keyboard"), ("text", "application"), ("text", "application")]
    assert driver.texts() == ["two"]


def test_set_text_returns_true_for_a_view_that_takes_no_text(driver: Driver) -> None:
    assert driver.u2(text="Virtual phone").set_text("x") is True
    assert driver.phone.inputs[-1].effect == "none"


def test_send_keys_goes_through_the_clipboard(driver: Driver) -> None:
    driver.phone.launch(SHOP)
    driver.shop("email").set_text("old")
    driver.u2.send_keys("Grüße 👩‍💻", clear=True)
    assert driver.phone.field_value("email") == driver.phone.clipboard == driver.u2.clipboard == "Grüße 👩‍💻"
    assert driver.phone.unknown_commands == []


def test_back_reports_whether_the_screen_changed(driver: Driver) -> None:
    driver.phone.launch(SHOP)
    assert [driver.u2.press("back"), driver.u2.press("back")] == [True, False]
    assert [key.key_code for key in driver.phone.inputs] == [4, 4]


def test_screenshots_are_scaled_and_follow_the_state(driver: Driver) -> None:
    def switch_color() -> object:
        picture = Image.open(io.BytesIO(base64.b64decode(driver.u2.jsonrpc.takeScreenshot(0.5, 90))))
        assert (picture.format, picture.size) == ("JPEG", (540, 1200))
        x, y = driver.phone.elements("wifi_switch")[0].bounds.center
        return "dark" if picture.convert("L").getpixel((x // 2, y // 2 - 17)) < 140 else "light"

    driver.phone.launch("com.android.settings")
    assert switch_color() == "dark"
    driver.tap("wifi_switch")
    assert (switch_color(), driver.phone.wifi) == ("light", False)


def test_rotation_turns_the_tree_and_the_picture_but_not_wm_size(driver: Driver) -> None:
    driver.u2.set_orientation("left")
    tree = driver.tree()
    assert tree.get("rotation") == "1"
    assert "[0,0][2400,1080]" in [root.get("bounds") for root in tree]
    assert driver.u2.screenshot().size == driver.u2.window_size() == (2400, 1080)
    assert driver.shell("wm size") == "Physical size: 1080x2400"


def test_an_unknown_method_is_an_error_and_is_recorded(driver: Driver) -> None:
    with pytest.raises(RPCUnknownError, match="-32601"):
        driver.u2.jsonrpc.makeToast("hello", 1000)
    assert driver.phone.unknown_commands == ["rpc makeToast"]


def test_a_connection_is_kept_until_it_idles(driver: Driver, monkeypatch: pytest.MonkeyPatch) -> None:
    connection = open_http(driver)
    connection.request("GET", "/ping")
    assert connection.getresponse().read() == b"pong"
    # Any sooner, and the short limit could apply to the wait for this request.
    on_call(monkeypatch, driver.phone, "ping", lambda: monkeypatch.setattr(server, "IDLE_SECONDS", 0.05))
    connection.request("POST", "/jsonrpc/0", json.dumps({"id": 1, "method": "ping"}).encode())
    assert json.load(connection.getresponse())["result"] == "pong"
    assert connection.sock.recv(1) == b""
    connection.close()


@pytest.mark.parametrize(("charset", "stored"), [("", "\ufffd\ufffd"), ("; charset=UTF-8", "é")])
def test_a_body_is_ascii_unless_it_names_its_charset(driver: Driver, charset: str, stored: str) -> None:
    body = json.dumps({"id": 1, "method": "setClipboard", "params": [None, "é"]}, ensure_ascii=False).encode()
    connection = open_http(driver)
    connection.request("POST", "/jsonrpc/0", body, {"Content-Type": f"application/json{charset}"})
    connection.getresponse().read()
    connection.close()
    assert driver.phone.clipboard == stored


def test_stop_ends_the_server_without_a_reply(own_driver: Driver) -> None:
    connection = open_http(own_driver)
    connection.request("GET", "/stop")
    with pytest.raises(ConnectionError):
        connection.getresponse()
    assert not own_driver.phone.automation_running


def test_the_server_holds_the_slot_until_its_shell_ends(own_driver: Driver) -> None:
    own_driver.u2.jsonrpc.ping()
    second = "CLASSPATH=/data/local/tmp/u2.jar app_process / com.wetest.uia2.Main -p 9009"
    assert "already registered!" in own_driver.shell(second)
    assert own_driver.status("uiautomator dump") == 137

    own_driver.u2.stop_uiautomator()
    assert not own_driver.phone.automation_running
    assert 'text="Shop"' in own_driver.shell("uiautomator dump && cat /sdcard/window_dump.xml")
