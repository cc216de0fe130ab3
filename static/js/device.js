// A device's apps, files and settings, beside its live screen.
import { Apps } from "./device/apps.js";
import { watchCrashes } from "./device/crashes.js";
import { Files } from "./device/files.js";
import { install } from "./device/installing.js";
import { onPicked, serial } from "./device/page.js";
import { Settings } from "./device/settings.js";
import { Vitals } from "./device/vitals.js";
import { acceptDrops } from "./inspector/dumps.js";
import { byId, fill, prose } from "./shared/dom.js";
import { describeMirror, listen, openMirror } from "./shared/phone-screen.js";
import { LiveSocket } from "./shared/socket.js";
import { toast } from "./shared/toasts.js";

// An agent, or a finger on the phone, may change any of this unannounced.
const REFRESH_EVERY_MS = 10_000;

const files = new Files();
const apps = new Apps((name) => files.open(".", name));
const settings = new Settings();
new Vitals();
watchCrashes();
let refreshing = false;

async function refresh() {
  if (refreshing || document.hidden) return;
  refreshing = true;
  await Promise.all([apps.refresh(), files.refresh(), settings.refresh()]);
  refreshing = false;
}

const mirror = openMirror(byId("mirror"), byId("main").dataset.session || null);
listen(mirror, "status", (status) => {
  const { badge, reason } = describeMirror(status);
  fill(byId("mirror-state"), badge, ...(status.state === "live" ? [] : prose(reason)));
});
listen(mirror, "frame", ({ width, height }) => byId("main").toggleAttribute("data-landscape", width > height));
// It shows the banner while the server is away, and leaves the page when its user loses access.
new LiveSocket("/ws/overview/", { onUpdate() {} });

onPicked("apk", (picked) => install(picked, serial));
acceptDrops((file) => toast("bad", `${file.name} is not an APK.`, "To copy it to the device, use Upload here."));
addEventListener("app-installed", (event) => apps.reveal(/** @type {CustomEvent} */ (event).detail));
document.addEventListener("visibilitychange", refresh);
setInterval(refresh, REFRESH_EVERY_MS);
refresh();
