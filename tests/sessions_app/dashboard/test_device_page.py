"""The page of a device's apps, files and settings."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import faults_of, press, wait_until_live
from tests.sessions_app.device_setup.building import NOTES, apk
from tests.support.scenes import SHOP
from tests.support.server import eventually

MARKUP = "<img src=x onerror=alert(1)>.txt"


def open_device(page):
    page.goto("/")
    page.get_by_role("link", name="Apps, files and settings").click()
    expect(page.get_by_role("heading", name=SHOP)).to_be_visible()


def drop_on_mirror(page, files):
    transfer = page.evaluate_handle(
        """files => {
          const transfer = new DataTransfer();
          for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
          return transfer;
        }""",
        [[name, list(content)] for name, content in files.items()],
    )
    page.dispatch_event("#mirror canvas", "drop", {"dataTransfer": transfer})


@pytest.mark.slow
def test_an_app_is_launched_permitted_cleared_and_replaced(page, phone):
    shop = phone.android.packages[SHOP]
    open_device(page)

    press(page, "Launch")
    expect(page.locator("#app")).to_contain_text("Running")
    assert phone.foreground.startswith(SHOP)
    press(page, "Stop")
    expect(page.locator("#app")).not_to_contain_text("Running")
    # The device's answer about the permission comes while the next question is open.
    held = []
    page.route("**/permissions/grant", lambda route: held.append(route), times=1)
    page.get_by_role("switch", name="CAMERA").check()
    page.get_by_role("button", name="Clear data").dblclick()
    eventually(lambda: page.title() and held)[0].continue_()
    expect(page.get_by_role("switch", name="CAMERA")).to_have_attribute("checked", "")
    assert all(shop.permissions.values())
    press(page, "Delete its data?")
    expect(page.get_by_role("switch", name="CAMERA")).not_to_be_checked()

    large = apk(entries={"assets/a": bytes(5 << 20)})
    page.get_by_label("Install an APK").set_input_files({"name": "a.apk", "mimeType": "", "buffer": large})
    expect(page.get_by_role("heading", name=NOTES)).to_be_visible()
    assert phone.android.packages[NOTES].apks["base.apk"] == large
    press(page, "Uninstall")
    press(page, "Remove it and its data?")
    expect(page.get_by_role("heading", name=SHOP)).to_be_visible()
    assert NOTES not in phone.android.packages


def test_a_switch_shows_what_the_device_reports(page, phone):
    open_device(page)
    page.get_by_role("switch", name="Wi-Fi").uncheck()
    page.get_by_label("Font size").select_option("130%")
    page.get_by_label("Mock position").fill("48.85, 2.29")
    page.keyboard.press("Enter")
    eventually(lambda: phone.android.test_providers.get("gps") == (48.85, 2.29) and not phone.wifi)
    press(page, "Restore 3 changes")
    expect(page.get_by_role("switch", name="Wi-Fi")).to_be_checked()

    phone.faults.answer("svc", "Killed\n", 137)
    page.get_by_role("switch", name="Wi-Fi").click()

    expect(page.locator(".toast")).to_contain_text("wifi is on, not off")
    expect(page.get_by_role("switch", name="Wi-Fi")).to_be_checked()

    page.route("**/api/v1/devices/*", lambda route: route.abort())
    page.get_by_role("switch", name="Wi-Fi").click()
    expect(page.get_by_role("switch", name="Mobile data")).to_be_disabled()
    for name in ("Wi-Fi", "Mobile data"):
        expect(page.get_by_role("switch", name=name)).to_be_checked()

    page.route_web_socket("**/ws/devices/*/", lambda socket: socket.close())
    page.reload()
    expect(page.get_by_text("this page is out of date")).to_be_visible()


@pytest.mark.slow
@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 768)])
def test_files_are_browsed_downloaded_and_uploaded(open_page, server, phone, theme, width):
    page = open_page(server, color_scheme=theme, viewport={"width": width, "height": 900})
    phone.android.files.place(f"/sdcard/Music/{MARKUP}", b"hello")
    open_device(page)

    page.locator("button.entry", has_text="Music").click()
    with page.expect_download() as download:
        press(page, f"Download {MARKUP}")
    assert Path(download.value.path()).read_bytes() == b"hello"
    assert faults_of(page) == []

    press(page, "Its files")
    page.locator("button.entry", has_text="code_cache").click()
    expect(page.get_by_text("This folder is empty")).to_be_visible()
    page.get_by_label("Upload here").set_input_files({"name": "b.bin", "mimeType": "", "buffer": b"x"})
    expect(page.locator("#file-list")).to_contain_text("b.bin")
    assert phone.android.files.find(f"/data/data/{SHOP}/code_cache/b.bin").data == b"x"

    asked = []
    page.once("dialog", lambda question: (asked.append(question.message), question.dismiss()))
    page.get_by_label("Upload here").set_input_files({"name": "b.bin", "mimeType": "", "buffer": b"y"})
    assert "Replace b.bin" in eventually(lambda: page.title() and asked)[0]
    assert phone.android.files.find(f"/data/data/{SHOP}/code_cache/b.bin").data == b"x"
    page.once("dialog", lambda question: question.accept())
    page.get_by_label("Upload here").set_input_files({"name": "b.bin", "mimeType": "", "buffer": b"longer"})
    expect(page.locator("#file-list")).to_contain_text("6 B")


@pytest.mark.slow
@pytest.mark.parametrize("link", [None, "Open the inspector"])
def test_apks_dropped_on_the_mirror_are_installed(page, phone, link):
    base = apk(requiredSplitTypes="base__abi")
    page.goto("/")
    if link:
        page.get_by_role("link", name=link).click()
        page.wait_for_url("**/devices/*/")
    wait_until_live(page)

    drop_on_mirror(page, {"base.apk": base})
    expect(page.locator(".toast")).to_contain_text("INSTALL_FAILED_MISSING_SPLIT")
    drop_on_mirror(page, {"base.apk": base, "de.APK": apk(split="config.de")})

    expect(page.locator(".toast")).to_contain_text(f"{NOTES} 1.0")
    assert len(phone.android.packages[NOTES].apks) == 2
