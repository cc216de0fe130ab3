// A device's apps, files and settings, beside its live screen.
import { Apps } from "./device/apps.js";
import { watchCrashes } from "./device/crashes.js";
import { Files } from "./device/files.js";
import { install } from "./device/installing.js";
import { serial } from "./device/page.js";
import { Settings } from "./device/settings.js";
import { Vitals } from "./device/vitals.js";
import { acceptDrops } from "./inspector/dumps.js";
import { byId, fieldById, html, onPicked, say } from "./shared/dom.js";
import { listen, openMirror, reportState } from "./shared/phone-screen.js";
import { LiveSocket } from "./shared/socket.js";
import { toast } from "./shared/toasts.js";
import { describeHold } from "./workbench/heading.js";

/** @import { Status } from "./shared/types.js" */

// An agent, or a finger on the phone, may change any of this unannounced.
const REFRESH_EVERY_MS = 10_000;

const main = byId("main");
const files = new Files();
const apps = new Apps((name) => files.open(".", name));
const settings = new Settings();
new Vitals();
watchCrashes();
let refreshing = false;
/** @type {{ mirror: ReturnType<typeof openMirror>, sessionId: string | null } | null} */
let embedded = null;

async function refresh() {
  if (refreshing || document.hidden) return;
  refreshing = true;
  await Promise.all([apps.refresh(), files.refresh(), settings.refresh()]);
  refreshing = false;
}

/** A person's input goes into the open session's history. @param {string | null} sessionId */
function embedMirror(sessionId) {
  if (embedded?.sessionId === sessionId) return embedded.mirror;
  embedded?.mirror.close();
  const mirror = openMirror(byId("mirror"), sessionId);
  reportState(mirror);
  listen(mirror, "frame", ({ width, height }) => main.toggleAttribute("data-landscape", width > height));
  embedded = { mirror, sessionId };
  return mirror;
}

/** While somebody else has the device, it can be read but not changed. @param {Status} status */
function follow({ session, hold, control, may }) {
  embedMirror(session && may.use_session ? session.id : null).mode = may.touch ? "control" : "inspect";
  const who = control ? `taken over by ${control.holder}` : hold && describeHold(hold);
  say(byId("held"), !may.touch && html("span", {}, "The device is ", who, ", so you can look but not change it."));
  if (main.hasAttribute("data-no-input") !== may.touch) return;
  main.toggleAttribute("data-no-input", !may.touch);
  fieldById("switches").disabled = !may.touch;
  apps.refresh();
}

new LiveSocket(`/ws/devices/${main.dataset.device}/`, { onUpdate: ({ status }) => status && follow(status) });

onPicked("apk", (picked) => install(picked, serial));
acceptDrops((file) => toast("bad", `${file.name} is not an APK.`, "To copy it to the device, use Upload here."));
addEventListener("app-installed", (event) => apps.reveal(/** @type {CustomEvent} */ (event).detail));
document.addEventListener("visibilitychange", refresh);
setInterval(refresh, REFRESH_EVERY_MS);
refresh();
