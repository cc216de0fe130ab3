import hashlib
import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from devices.virtual.apps.shop.store import ShopActivity
from tests.sessions_app.dashboard.pages import faults_of, on_a_phone, width_of
from tests.support.scenes import SHOP, tapped
from tests.support.server import ROOT, eventually
from tests.traces.support import get, unique

EXAMPLES = ROOT / "examples" / "spans"
OPEN_CART = {
    "flow_text": (EXAMPLES / "open-cart.ad").read_text(),
    "reset_text": (EXAMPLES / "macros" / "to-products.ad").read_text(),
}


def logged(phone, span):
    entries = phone.android.log.after(0)[0]
    return [
        int(ms) for entry in entries for ms in re.findall(rf"\[{span}\] Ending span \((\d+)ms", entry.message)
    ]


@pytest.fixture
def measure(server, session, phone, monkeypatch):
    """`measure([9], [1], [2, 3])`: each time that the cart opens, the shop logs the next list's durations."""
    span = unique("Span")

    def run(*script, by=SHOP, **fields):
        turns = iter(script)

        def load(*_):
            for ms in next(turns):
                pid = phone.android.activities.ensure_process(by).pid
                phone.android.log.write("D", "Telemetry", f"[Sentry][{span}] Ending span ({ms}ms)", pid)

        monkeypatch.setattr(ShopActivity, "load", load)
        usual = {"span": span, "app_id": SHOP, "runs": len(script) - 1, **OPEN_CART}
        answer = server.call("measure span", **usual | fields)
        assert phone.unknown_commands == []
        return answer

    run.span = span
    return run


@pytest.mark.slow
def test_the_shops_example_is_measured_after_a_warm_up_with_its_parameter(server, phone):
    env = {"APP_ID": SHOP, "AD_PRODUCT": "Amber Mug", "AD_VAR_PRODUCT": "Ocean Lamp"}
    done = server.cli("measure", "span", "OpenProduct", "--flows", EXAMPLES, "--runs", "3", env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    _warm_up, *samples = logged(phone, "OpenProduct")
    low, middle, high = sorted(samples)
    head, _, row, _, listed, where = done.stdout.splitlines()
    assert head == "| Runs | Avg | Min | Max | Median | p95 |"
    assert re.fullmatch(rf"\| 3 \| [\d.]+ms \| {low}ms \| {high}ms \| {middle}ms \| {high}ms \|", row)
    assert listed == "Samples: " + ", ".join(f"{ms}ms" for ms in samples)
    assert "virtual phone, not Android" in where
    assert "open-product.ad" in done.stderr
    assert [each.y < 700 for each in phone.inputs] == [True] * 4
    assert phone.foreground.endswith("CatalogActivity")

    stored = get(server, "measure list", span="OpenProduct")["measurements"][0]
    build = hashlib.sha256(phone.android.packages[SHOP].apks["base.apk"]).hexdigest()
    assert (stored["build_hash"], stored["samples"]) == (build, samples)
    assert server.call("session list")["sessions"] == []


@pytest.mark.slow
def test_without_a_reset_the_app_in_front_is_relaunched_each_time(
    server, session, phone, tmp_path, times_run
):
    flow = """# @span Catalog
        press 'label="Continue as guest"'
        press label=Account
        press 'label="Sign out"'
    """
    (tmp_path / "guest.ad").write_text(flow, "utf-16", newline="\r\n")
    words = ["Catalog", "--runs", "1", "--json", "--pattern", r"Displayed \S+\.{name}Activity.*\+(\d+)ms"]
    words += ["--line-timeout-ms", "0"]
    assert "Set APP_ID" in server.cli("measure", "span", *words, cwd=tmp_path).stdout
    phone.launch(SHOP)
    reply = json.loads(server.cli("measure", "span", *words, cwd=tmp_path).stdout)
    assert reply["samples"] == [112], reply
    assert times_run(f"am force-stop {SHOP}") == 3


def test_duplicate_lines_are_reported_and_do_not_shift_the_samples(measure):
    answer = measure([0.9], [0.1], [0.2, 0.7, 0.8], [0.3])
    assert answer["samples"] == [0.1, 0.2, 0.3]
    assert answer["extra_lines"] == [{"run": 2, "ms": ms, "why": "a duplicate"} for ms in (0.7, 0.8)]
    assert "0.7ms in run 2 (a duplicate)" in answer["warning"]


def test_a_line_of_the_reset_is_no_sample(measure):
    through_the_cart = f"open {SHOP} --activity .CartActivity\n{OPEN_CART['reset_text']}"
    answer = measure([5], [4], [3], [1], [2], runs=1, reset_text=through_the_cart)
    assert answer["samples"] == [1]
    assert [(line["run"], line["ms"]) for line in answer["extra_lines"]] == [(0, 3), (1, 2)]


def test_the_first_replay_with_no_line_of_its_own_stops_and_shows_the_screen(measure, server, phone):
    # Run 1's duplicate must not stand in for run 2, nor a span that began an hour ago.
    answer = measure([1], [2, 2], [3_600_000], [4], line_timeout_ms=100)
    assert (answer.code, answer.exit_code, answer["verdict"]) == ("ERR_NO_SPAN_LINE", 1, "failed")
    assert answer.error["message"].startswith("Run 2 of 3: ")
    assert "3600000ms (began before the replay)" in answer.error["message"]
    assert (answer["samples"], len(tapped(phone))) == ([2], 3)
    assert any("Your cart is empty" in line for line in answer["screen"])
    assert server.request("GET", answer["url"].removeprefix(server.url)).status == 200
    assert get(server, "measure list", span=measure.span)["measurements"] == []


def test_another_apps_line_is_not_this_apps(measure):
    answer = measure([1], [1], by=f"{SHOP}.debug", line_timeout_ms=100)
    assert answer.error["message"].startswith("Warm-up: ")
    assert f"logged by {SHOP}.debug" in answer.error["message"]


@pytest.mark.slow
@pytest.mark.parametrize(("header", "taps"), [("pre", 0), ("post", 1)])
def test_a_header_selector_that_does_not_hold_ends_at_the_replays_limit(
    server, session, phone, tmp_path, header, taps
):
    flow = f"# @{header} id=nowhere\n" + OPEN_CART["flow_text"].replace("macros/", f"{EXAMPLES}/macros/")
    (tmp_path / "cart.ad").write_text(flow)
    env = {"APP_ID": SHOP, "REPLAY_TIMEOUT_MS": "1000"}
    done = server.cli("measure", "span", "OpenCart", "--flows", tmp_path, env=env)
    assert done.returncode == 124, done.stdout
    assert "Samples:" not in done.stdout
    assert len(phone.inputs) <= taps


def test_an_install_meanwhile_spoils_the_measurement(measure, phone):
    def installing():
        phone.android.packages[SHOP].installs += 1
        yield 1

    answer = measure([1], installing())
    assert (answer.code, answer["verdict"], answer.exit_code) == ("ERR_BUILD_CHANGED", "undetermined", 3)
    assert "measurement" not in answer.json


def test_a_cancelled_measurement_stops_and_stores_nothing(measure, server, phone, background):
    waiting = background(measure, [1], [], [1], line_timeout_ms=100_000)
    eventually(lambda: len(phone.inputs) == 2)
    assert server.call("work cancel").code is None
    assert (waiting.result()["verdict"], len(phone.inputs)) == ("undetermined", 2)
    assert get(server, "measure list", span=measure.span)["measurements"] == []


def test_a_secret_parameter_is_in_no_report_of_a_stop(server, session, phone, tmp_path):
    (tmp_path / "a.ad").write_text('# @span A\nfill id="dev.agentweb.shop:id/email" ${WHO}\n')
    words = ["A", "-p", SHOP, "--flows", tmp_path, "--secret", "WHO", "--line-timeout-ms", "0"]
    done = server.cli("measure", "span", *words, env={"WHO": "quillon-7731"})
    assert phone.field_value("email") == "quillon-7731"
    assert "***REDACTED***" in done.stdout.partition("The screen:")[2]
    assert "quillon" not in done.stdout + (server.home / "diagnostics" / "requests.ndjson").read_text()


def test_a_log_that_cannot_be_written_is_undetermined(measure, phone):
    phone.faults.answer("log", "log: not permitted\n", 1)
    answer = measure([1], [1])
    assert (answer.code, answer.exit_code, answer["verdict"]) == ("ERR_LOG_UNREADABLE", 3, "undetermined")


def test_mistakes_are_refused_before_the_phone_is_touched(measure, server, phone, tmp_path, times_run):
    refused = [
        ({"pattern": "("}, "ERR_INVALID_SPAN_PATTERN"),
        ({"flow_text": "press ${MISSING}"}, "ERR_TASK_SCRIPT_INVALID"),
        ({"reset_text": None}, "ERR_INVALID_REQUEST"),
        ({"platform": "ios"}, "ERR_INVALID_REQUEST"),
        ({"runs": 0}, "ERR_INVALID_REQUEST"),
        ({"app_id": "org.absent"}, "ERR_PACKAGE_NOT_FOUND"),
    ]
    assert [measure([1], [1], **fields).code for fields, _ in refused] == [code for _, code in refused]
    assert "There is no folder" in server.cli("measure", "span", "A", "--flows", tmp_path / "none").stdout
    assert server.cli("measure", "span", "A", env={"REPLAY_TIMEOUT_MS": "2m"}).returncode == 2
    assert times_run("am start") == 0


def test_two_builds_are_compared_in_the_cli_and_the_dashboard(measure, server, build, page):
    def of_build(word, *samples, **fields):
        assert server.call("app install", apk_path=build(word)).code is None
        return measure([1], *([ms] for ms in samples), label=word, **fields)["measurement"]

    def compared(**fields):
        return get(server, "measure compare", span=measure.span, **fields)

    main = of_build("main", 1.0, 1.2, 1.1, 1.3)
    assert "only one build" in compared().error["message"]
    slow = of_build("<b>slow", 2.0, 2.4, 2.2, 2.1)
    latest = compared()
    assert (latest["baseline"], latest["candidate"]) == (main, slow)
    assert (latest["finding"], latest["shift_ms"], latest["interval_ms"]) == ("slower", 1.0, [0.7, 1.4])
    assert [compared(fail_if_slower=percent).exit_code for percent in (60, 61)] == [1, 0]
    assert compared(baseline=slow["build_hash"][:8], candidate="main")["finding"] == "faster"
    assert main["build_hash"] == hashlib.sha256(Path(build("main")).read_bytes()).hexdigest()

    same = of_build("same", 1.25, 1.05, 1.4, 1.1)
    done = server.cli("measure", "compare", main["measurement_id"], "--fail-if-slower", "0")
    assert done.returncode == 0
    assert "The difference is noise." in done.stdout
    assert "| Baseline | main " in done.stdout

    page.goto("/spans/")
    page.locator(f"#{same['measurement_id']} a").click()
    expect(page.locator("#finding")).to_contain_text("same is faster than <b>slow by")
    expect(page.get_by_role("region", name="Baseline")).to_contain_text("<b>slow")
    page.wait_for_load_state()
    page.get_by_role("combobox").select_option(main["measurement_id"])
    expect(page.locator("#finding")).to_contain_text("The difference is noise")
    expect(page.locator("#chart .sample")).to_have_count(8)
    bar, zero = (page.locator(f"#interval .{mark}").bounding_box() for mark in ("range", "zero"))
    assert bar["x"] + 16 < zero["x"] < bar["x"] + bar["width"] - 16
    on_a_phone(page)
    assert faults_of(page) == []
    assert min(width_of(page.locator(part)) for part in ("h1", "#interval")) > 280

    relabelled = measure([1], [1.0], label="flag on")["measurement"]
    assert (compared()["baseline"], relabelled["build_hash"]) == (same, same["build_hash"])
    page.goto(f"/spans/{relabelled['measurement_id']}/")
    expect(page.get_by_role("region", name="Baseline")).to_contain_text("same")

    of_build("few", 9.0, pattern=r"Ending span \((.*)ms")
    few = compared(baseline="main", fail_if_slower=0)
    assert (few["finding"], few["verdict"], few.exit_code) == ("too-few", "undetermined", 3)
    assert "log pattern differ" in few["warning"]
