"""Signing in, and the account page with its permission prompt and its crash."""

from functools import partial
from typing import Any

from ...system.activities import Activity, Layout
from ...system.android import Android
from ...system.configuration import Configuration
from ...ui import overlays, theme, widgets
from ...ui.geometry import Rect
from ...ui.shapes import Box
from ...ui.views import Scroller, TextField, View, shift
from ..permission_dialog import CAMERA, CameraPrompt
from .store import ACCOUNT, BACKEND_MS, CATALOG, HELP, SHOP, SIGN_IN, ShopActivity, shop_data

SHORTEST_PASSWORD = 4
GUEST = "Guest"
STACK_TRACE = "\n\tat ".join(
    [
        "java.lang.IllegalStateException: Crash requested from the account page",
        f"{ACCOUNT}.crash(AccountActivity.kt:58)",
        f"{ACCOUNT}.onCreate$lambda$2(AccountActivity.kt:31)",
        f"{ACCOUNT}$$ExternalSyntheticLambda2.onClick(D8$$SyntheticClass:0)",
        "android.view.View.performClick(View.java:7659)",
        "android.view.View$PerformClick.run(View.java:30155)",
        "android.os.Handler.handleCallback(Handler.java:958)",
        "android.os.Looper.loop(Looper.java:294)",
        "android.app.ActivityThread.main(ActivityThread.java:8177)",
        "java.lang.reflect.Method.invoke(Native Method)",
        "com.android.internal.os.RuntimeInit$MethodAndArgsCaller.run(RuntimeInit.java:552)",
        "com.android.internal.os.ZygoteInit.main(ZygoteInit.java:971)",
    ]
)


def main_activity(android: Android) -> Activity:
    """The launcher entry, which skips signing in for someone who already has."""
    return android.packages[SHOP].activities[CATALOG](android) if shop_data(android).user else SignIn(android)


class SignIn(ShopActivity):
    name = SIGN_IN
    resizes = True

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        self.fields = {
            "email": TextField("Email"),
            "password": TextField("Password", password=True, on_enter=self._submit),
        }
        self._scroller = Scroller()
        self._error = ""
        self._is_signing_in = False

    def content(self, layout: Layout) -> list[View]:
        if self._is_signing_in:
            return [overlays.spinner(layout.content)]
        form = widgets.scroll_view(layout.above_keyboard, "sign_in_form", self._scroller, 1400, self._form)
        if self.android.faults.large_text_bug and Configuration.of(self.android).font_scale >= 2:
            shift(form.children[0].children[-1], 0, -theme.BUTTON_HEIGHT)
        return [form]

    def _form(self, page: Rect) -> list[View]:
        area = page.inset(72, 0)
        logo = area.band(110, 200).square(200)
        hint = f"Any email, and a password of {SHORTEST_PASSWORD} characters or more"
        message = (
            widgets.label(area.band(962, 60), self._error, "error", theme.LABEL, theme.ERROR)
            if self._error
            else widgets.label(area.band(962, 60), hint, "helper", theme.CAPTION, theme.ON_SURFACE_VARIANT)
        )
        tagline = "Good things for every day"
        return [
            widgets.image(logo, "logo", *widgets.badge(logo, "bag", theme.PRIMARY, theme.ON_PRIMARY, 60)),
            widgets.label(area.band(350, 100), "Welcome to Shop", "headline", 76, align="center"),
            widgets.label(
                area.band(456, 64), tagline, "tagline", color=theme.ON_SURFACE_VARIANT, align="center"
            ),
            self.field_view(area.band(600, theme.FIELD_HEIGHT), "email"),
            self.field_view(area.band(800, theme.FIELD_HEIGHT), "password"),
            message,
            widgets.button(area.band(1066, theme.BUTTON_HEIGHT), "Sign in", "sign_in", self._submit),
            widgets.button(
                area.band(1226, theme.BUTTON_HEIGHT),
                "Continue as guest",
                "guest",
                partial(self._enter, GUEST),
                "text",
            ),
        ]

    def _submit(self) -> None:
        email, password = (field.value for field in self.fields.values())
        if "@" not in email:
            self._error = "Enter a valid email address"
        elif len(password) < SHORTEST_PASSWORD:
            self._error = "Wrong password"
        else:
            self._is_signing_in = True
            self.call("/api/sign-in", {"email": email, "password": password}, partial(self._answered, email))

    def _answered(self, email: str, answer: dict[str, Any] | None) -> None:
        if answer is None:
            self._is_signing_in, self._error = False, "Could not sign in. Try again."
        else:
            self.data.token = str(answer.get("token", ""))
            self.android.timeline.wait(BACKEND_MS, partial(self._hear_from_backend, email))

    def _hear_from_backend(self, email: str) -> None:
        self._is_signing_in = self.android.activities.top is self
        if self._is_signing_in:
            with self.android.changing():
                self._enter(email)

    def _enter(self, user: str) -> None:
        self.data.user = user
        self.log("Signed in")
        self.restart_at(CATALOG)


class Account(ShopActivity):
    name = ACCOUNT

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        self._scroller = Scroller()
        self._camera_status = "Scanning needs the camera"

    def content(self, layout: Layout) -> list[View]:
        body = widgets.below_app_bar(layout.content)
        return [
            widgets.app_bar(layout.content, "Account", self.back),
            widgets.scroll_view(body, "account_page", self._scroller, 1436, self._page),
        ]

    def _page(self, page: Rect) -> list[View]:
        area = page.inset(theme.MARGIN, 0)
        card, avatar = area.band(20, 500), area.band(80, 220).square(220)
        quiet = partial(widgets.label, size=theme.LABEL, color=theme.ON_SURFACE_VARIANT, align="center")
        profile = [
            widgets.image(
                avatar, "avatar", *widgets.badge(avatar, "person", theme.PRIMARY_CONTAINER, theme.PRIMARY)
            ),
            widgets.label(area.band(326, 80), self.data.user or GUEST, "user", theme.TITLE, align="center"),
            quiet(area.band(410, 56), f"Orders placed: {len(self.data.orders)}", "order_count"),
        ]
        crash = partial(self.android.activities.crash, SHOP, STACK_TRACE)
        return [
            widgets.group(card, profile, "profile", Box(card, theme.SURFACE_CONTAINER, 56)),
            widgets.button(
                area.band(590, theme.BUTTON_HEIGHT), "Scan a gift card", "scan", self._scan, "tonal"
            ),
            quiet(area.band(746, 56), self._camera_status, "camera_status"),
            widgets.button(area.band(880, theme.BUTTON_HEIGHT), "Crash the app", "crash", crash, "outlined"),
            widgets.button(
                area.band(1056, theme.BUTTON_HEIGHT), "Sign out", "sign_out", self._sign_out, "text"
            ),
            widgets.button(
                area.band(1232, theme.BUTTON_HEIGHT), "Help", "help", partial(self.open, HELP), "text"
            ),
        ]

    def _scan(self) -> None:
        package = self.android.packages[SHOP]
        if package.permissions[CAMERA]:
            self._show_camera_status(True)
        else:
            self.android.activities.push(CameraPrompt(self.android, package, self._show_camera_status))

    def _show_camera_status(self, granted: bool) -> None:
        self._camera_status = "Camera ready" if granted else "Camera permission denied"

    def _sign_out(self) -> None:
        self.data.user, self.data.token = None, ""
        self.restart_at(SIGN_IN)
