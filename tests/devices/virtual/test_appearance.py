"""The dark theme, the font scale, right to left and the density, in the picture and in the tree."""

import io

import pytest
from PIL import Image, ImageStat

from devices.virtual import VirtualPhone

SHOP = "dev.agentweb.shop"


@pytest.fixture
def shop():
    with VirtualPhone() as phone:
        phone.launch(SHOP)
        yield phone


def put(phone, table, **values):
    with phone.android.changing():
        phone.android.settings[table].update(values)


def bounds(phone, resource_id):
    return phone.elements(resource_id)[0].bounds


def brightness(phone):
    return ImageStat.Stat(Image.open(io.BytesIO(phone.android.capture(0.1))).convert("L")).mean[0]


def test_the_dark_theme_changes_the_picture_and_not_the_layout(shop):
    light, place = brightness(shop), bounds(shop, "sign_in")

    put(shop, "secure", ui_night_mode="2")

    assert brightness(shop) < 60 < 200 < light
    assert bounds(shop, "sign_in") == place


def test_large_text_wraps_and_pushes_down_and_the_planted_fault_shows_only_at_2(shop):
    usual = {name: bounds(shop, name) for name in ("helper", "sign_in", "guest")}
    shop.faults.large_text_bug = True
    assert bounds(shop, "guest") == usual["guest"]

    put(shop, "system", font_scale="2")

    assert bounds(shop, "helper").height > 2 * usual["helper"].height
    assert bounds(shop, "sign_in").height > usual["sign_in"].height
    assert bounds(shop, "helper").bottom <= bounds(shop, "sign_in").top
    assert bounds(shop, "guest").contains(*bounds(shop, "sign_in").center)
    shop.faults.large_text_bug = False
    assert bounds(shop, "sign_in").bottom <= bounds(shop, "guest").top


def test_a_right_to_left_list_at_another_density_follows_the_finger(shop):
    shop.launch(SHOP, ".CatalogActivity")
    add = bounds(shop, "add")

    shop.android.packages[SHOP].locales = ("ar-EG",)
    put(shop, "secure", display_density_forced="210")

    small = bounds(shop, "add")
    assert (small.left, small.width) == ((1080 - add.right) // 2, add.width // 2)
    shop.android.touchscreen.tap(*small.center, 50)
    assert shop.cart == {"Amber Mug": 1}
    lower = shop.elements("add")[1].bounds
    shop.android.touchscreen.stroke([(500, 1000), (500, 939)], 500)
    assert abs(shop.elements("add")[1].bounds.top - (lower.top - 40)) <= 1
