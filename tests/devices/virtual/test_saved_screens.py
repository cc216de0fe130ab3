import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from lxml import etree
from PIL import Image

from devices.virtual import VirtualPhone
from tests.devices.virtual.driver import FULL, Driver, node, screen
from tests.support.adb import AdbServer

CAPTURES = Path(__file__).parents[4] / "shared/captures/screens"
needs_captures = pytest.mark.skipif(
    not CAPTURES.is_dir(), reason="the captures of real devices are not beside this checkout"
)
GREETING = screen(node(FULL, text="Grüße", id="title"))


@contextmanager
def serving(server: AdbServer, *paths: Path) -> Iterator[Driver]:
    with VirtualPhone(paths) as phone:
        driver = Driver.attach(server, phone)
        yield driver
        driver.detach()


def window_titles(driver: Driver) -> list[str]:
    """Of the windows that are showing, front first."""
    windows = re.findall(
        r"Window #\d+ Window\{\w+ u0 ([^}]+)\}.*?isVisible=(\w+)", driver.shell("dumpsys window"), re.S
    )
    return [title for title, visible in windows if visible == "true"]


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (GREETING.encode("utf-8-sig"), "Grüße"),
        (codecs.BOM_UTF16_BE + GREETING.encode("utf-16-be"), "Grüße"),
        (GREETING.encode("utf-16-le"), "Grüße"),
        (f"WARNING: <linker>\n{GREETING}UI hierchary dumped to: /dev/tty".encode(), "Grüße"),
        (GREETING.encode("latin-1"), "Gr\ufffd\ufffde"),
        (GREETING.replace("node", "android.widget.TextView").encode(), "Grüße"),
        (f'<!DOCTYPE h [<!ENTITY e "x">]>{GREETING.replace("Grüße", "&e;")}'.encode(), "&e;"),
    ],
    ids=["BOM", "UTF-16", "UTF-16 without BOM", "chatter", "bad UTF-8", "Appium tags", "entity"],
)
def test_odd_files_are_read(tmp_path: Path, data: bytes, text: str) -> None:
    (tmp_path / "dump.xml").write_bytes(data)
    assert VirtualPhone([tmp_path / "dump.xml"]).elements("title")[0].text == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("<html></html>", "no <hierarchy>"),
        (GREETING[:-15], "ends before"),
        (screen('<node text="x"/>'), "bounds"),
        (screen(node("[0,0][90000,90000]")), "no display measures"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path: Path, content: str | None, cause: str) -> None:
    if content:
        (tmp_path / "bad.xml").write_text(content)
    with pytest.raises(ValueError, match=f"bad.xml.*{cause}"):
        VirtualPhone([tmp_path / "bad.xml"])


def test_a_click_advances_and_back_returns(driver: Driver) -> None:
    first, second = (screen(node(FULL, node("[0,0][500,500]", text=text, clickable=True))) for text in "12")
    driver.phone.show(first, second)
    driver.u2.click(900, 900)
    assert driver.texts() == ["1"]
    driver.u2.click(100, 100)
    assert driver.texts() == ["2"]
    driver.u2.press("back")
    assert driver.texts() == ["1"]


def test_a_hand_written_screen_has_working_controls_and_a_picture(driver: Driver) -> None:
    field = node("[0,0][900,200]", cls="android.widget.EditText", id="code", clickable=True, max_length=5)
    box = node("[0,300][900,500]", id="agree", clickable=True, checkable=True)
    driver.phone.show(screen(node(FULL, field, box)))
    before = driver.phone.screenshot()
    driver.tap("code")
    driver.shell("input text abcdefg")
    driver.tap("agree")
    assert driver.texts() == ["abcde"]
    assert driver.u2(checked=True).exists
    assert driver.phone.screenshot() != before


def test_stated_order_and_focus_reach_dumpsys_but_not_the_dump(driver: Driver) -> None:
    front = node("[0,0][500,500]", window_type="dialog", window_title="Front", window_z=2)
    back = node("[0,0][300,300]", window_type="dialog", window_title="Back", window_z=1, window_focus=True)
    keys = node("[0,1500][1080,2400]", window_type="keyboard")
    driver.phone.show(screen(front, keys, node(FULL, package="org.sample", window_activity=".Notes"), back))
    assert window_titles(driver) == ["InputMethod", "Front", "Back", "org.sample/org.sample.Notes"]
    assert " u0 Back}" in driver.shell("dumpsys window | grep mCurrentFocus")
    assert "touchable region=SkRegion((0,1500,1080,2400))" in driver.shell("dumpsys window windows")
    assert "window-" not in driver.u2.dump_hierarchy()


def test_the_picture_of_the_same_name_is_served(private_adb: AdbServer, tmp_path: Path) -> None:
    (tmp_path / "shot.xml").write_text(screen(node("[10,10][200,200]")))
    Image.new("RGB", (300, 600), (200, 30, 90)).save(tmp_path / "shot.png")
    with serving(private_adb, tmp_path / "shot.xml") as driver:
        picture = driver.device.screenshot(error_ok=False)
        assert (picture.size, picture.getpixel((5, 5))) == ((300, 600), (200, 30, 90))
        assert driver.shell("wm size") == "Physical size: 300x600"


@needs_captures
def test_the_order_of_real_windows_is_inferred(private_adb: AdbServer) -> None:
    with serving(private_adb, CAPTURES / "keyboard-gboard-compose-todo-u2.xml") as driver:
        assert window_titles(driver) == [
            "NavigationBar0",
            "StatusBar",
            "InputMethod",
            "com.todoist/com.todoist.MainActivity",
        ]


@needs_captures
def test_a_dump_from_the_real_server_is_served_back_unchanged(driver: Driver) -> None:
    original = (CAPTURES / "settings-home-u2.xml").read_bytes().decode()
    driver.phone.show(original)
    assert driver.u2.dump_hierarchy().splitlines() == original.splitlines()


@pytest.mark.slow
@needs_captures
def test_every_real_screen_keeps_its_visible_nodes_and_can_be_drawn(driver: Driver) -> None:
    not_displayed = "@displayed='false' and /*/*/@displayed='true'"
    hidden = f"ancestor-or-self::*[parent::*/parent::*][@visible-to-user='false' or ({not_displayed})]"
    paths = sorted(CAPTURES.glob("*.xml"))
    assert paths
    for path in paths:
        original = etree.fromstring(path.read_bytes(), etree.XMLParser(recover=True, huge_tree=True))
        driver.phone.show(path.read_text(errors="replace"))
        served = driver.tree(max_depth=500).xpath("//node/@bounds")
        assert served == original.xpath(f"//*[not({hidden})]/@bounds"), path.name
        assert driver.u2.jsonrpc.takeScreenshot(0.2, 50), path.name
