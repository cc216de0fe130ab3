"""An app of the virtual phone that shows given web pages, and keeps what they tell it."""

from devices.virtual.system.activities import Activity
from devices.virtual.system.packages import Package
from devices.virtual.ui import widgets
from devices.virtual.web.webview import WebView
from tests.support.needs import chromium
from tests.support.server import eventually

APP = "dev.agentweb.pages"
# Each trusted click and edit is reported with its element's id.
HEAD = """<!doctype html><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<style>input { caret-animation: manual }</style>
<script>
for (const kind of ["click", "input"])
  addEventListener(kind, (event) => event.isTrusted && app(`${kind} ${event.composedPath()[0].id}`), true);
</script>"""


def open_pages(phone, *sites):
    """A WebView for each site, one above the other. The activity has `webviews`, and the pages' `events`."""
    chromium()

    class Pages(Activity):
        package, name = APP, f"{APP}.PagesActivity"

        def __init__(self, android):
            super().__init__(android)
            self.events = []
            self.webviews = [
                WebView(self, {url: HEAD + html for url, html in site.items()}, self.events.append)
                for site in sites
            ]

        def content(self, layout):
            area = widgets.below_app_bar(layout.content)
            height = area.height // len(sites)
            views = [it.view(area.band(n * height, height), f"web{n}") for n, it in enumerate(self.webviews)]
            return [widgets.app_bar(layout.content, "Pages", None), *views]

    with phone.android.changing():
        phone.android.add_package(Package(APP, "Pages", 10250, {Pages.name: Pages}, Pages.name))
    phone.launch(APP)
    activity = phone.android.activities.top
    eventually(
        lambda: phone.foreground and all(it.has_loaded.is_set() for it in activity.webviews), timeout_s=90
    )
    return activity
