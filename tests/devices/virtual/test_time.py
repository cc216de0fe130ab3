"""The timed phone, seen as any client sees it."""

import re

import pytest

from tests.devices.virtual.driver import SHOP
from tests.support.server import eventually

ICON = "-a android.intent.action.MAIN -c android.intent.category.LAUNCHER"


def focus(driver):
    printed = driver.shell("dumpsys window displays")
    return re.search(r"mCurrentFocus=(?:Window\{.*\.(\w+)\}|null)\n.*/\.(\w+) t", printed).groups()


def stack(driver):
    return re.findall(rf"Hist .* {SHOP}/\.(\w+)Activity", driver.shell("dumpsys activity activities"))


def test_while_an_activity_starts_the_old_tree_stays_without_focus_or_touches(driver, clock):
    phone = driver.phone
    phone.launch(SHOP, ".CatalogActivity")
    phone.take_time(1)

    driver.tap("account")
    clock.now += 0.19
    assert focus(driver) == (None, "AccountActivity")
    assert "Amber Mug" in driver.texts()
    driver.tap("add")
    assert (phone.inputs[-1].element, phone.cart) == (None, {})

    clock.now += 2
    assert focus(driver) == ("AccountActivity", "AccountActivity")
    assert "Sign out" in driver.texts()


def test_a_page_slides_in_and_loads_and_its_seed_decides_when(driver, clock):
    def frames(seed):
        phone = driver.phone
        phone.reset()
        phone.launch(SHOP, ".CatalogActivity")
        phone.take_time(seed)
        clock.now = 1000.0
        driver.tap("name")
        seen = []
        while phone.is_busy:
            clock.now += 0.02
            seen.append(
                (tuple(up.bounds.left for up in phone.elements("up")), bool(phone.elements("loading")))
            )
        return seen

    first = frames(1)

    lefts = [left for lefts, _ in first for left in lefts]
    assert lefts == sorted(lefts, reverse=True)
    assert (lefts[0] > 100, lefts[-1]) == (True, 0)
    assert [first[0][1], any(loading for _, loading in first), first[-1][1]] == [False, True, False]
    assert frames(1) == first != frames(2)


def test_a_list_goes_on_after_the_lift_and_a_touch_then_only_stops_it(driver, clock):
    phone = driver.phone
    phone.launch(SHOP, ".CatalogActivity")
    phone.take_time(1)

    driver.u2.jsonrpc.swipe(500, 2000, 500, 800, 10)
    at_lift = phone.elements("name")[0].text
    clock.now += 0.3
    assert phone.elements("name")[0].text != at_lift

    driver.tap("add", 3)
    assert (phone.inputs[0].hold_ms, phone.cart, phone.is_busy) == (160, {}, False)


def test_a_snackbar_takes_touches_until_it_leaves(driver, clock):
    phone = driver.phone
    phone.launch(SHOP, ".ProductActivity")
    phone.take_time(1)

    for seconds, in_cart in [(1, 1), (2, 1), (0, 2)]:
        driver.tap("add_to_cart")
        clock.now += seconds
        assert phone.cart == {"Amber Mug": in_cart}


def test_am_start_waits_for_the_first_frame(driver):
    driver.phone.take_time(1)

    printed = driver.shell(f"am start -W -n {SHOP}/.MainActivity")

    assert 600 <= int(re.search(r"TotalTime: (\d+)", printed)[1]) <= 2000
    assert focus(driver) == ("MainActivity", "MainActivity")
    eventually(lambda: "Sign in" in driver.texts())


@pytest.mark.parametrize(
    ("intent", "activities"),
    [
        (f"-n {SHOP}/.MainActivity", ["Main", "Cart", "Main"]),
        (f"{ICON} -n {SHOP}/.MainActivity", ["Cart", "Main"]),
        (f"-n {SHOP}/.CartActivity", ["Cart", "Cart", "Main"]),
        (f"--activity-clear-top -n {SHOP}/.MainActivity", ["Main"]),
    ],
)
def test_only_the_intent_that_began_a_task_resumes_it(driver, intent, activities):
    driver.phone.launch(SHOP)
    driver.phone.launch(SHOP, ".CartActivity")

    driver.shell(f"am start {intent}")

    assert stack(driver) == activities


@pytest.mark.parametrize(
    ("opener", "beneath"), [("topics", "more"), ("more", "contact"), ("contact", "topics")]
)
def test_what_lies_over_the_help_page_keeps_touches_from_it(driver, opener, beneath):
    driver.phone.launch(SHOP, ".HelpActivity")
    bounds = driver.phone.elements(beneath)[0].bounds
    driver.tap(opener)

    # A sheet has a window of its own. The others leave the page in the tree.
    assert ("Contact us" in driver.texts()) == (opener != "contact")
    driver.u2.click(bounds.right - 10, bounds.center[1])
    assert not driver.phone.inputs[-1].element.resource_id.endswith(beneath)
