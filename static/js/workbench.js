// A device's page and a session's page: one socket, whose updates go to the parts below.
import { DebuggerPanel } from "./debugger/panel.js";
import { acceptDrops } from "./inspector/dumps.js";
import { Inspector } from "./inspector/inspector.js";
import { byId } from "./shared/dom.js";
import { morph } from "./shared/morph.js";
import { canOperate, runCommand } from "./shared/requests.js";
import { LiveSocket } from "./shared/socket.js";
import { wireTabs } from "./shared/tabs.js";
import { toast } from "./shared/toasts.js";
import { AgentView } from "./workbench/agent-view.js";
import { Heading } from "./workbench/heading.js";
import { Logcat } from "./workbench/logcat.js";
import { Stage } from "./workbench/stage.js";
import { Timeline } from "./workbench/timeline.js";
import { Trees } from "./workbench/trees.js";

/** @import { Status, Step, Update } from "./shared/types.js" */

const HURRY_AT_MOST_EVERY_MS = 300;

const page = byId("main").dataset;
// The page of a session that has closed shows its history, and reads nothing from the device.
const isLive = "live" in page;
const topics = new Set(isLive ? ["tree"] : []);
/** @type {Status["session"]} */
let session = null;
let isFirstUpdate = true;
let hurrying = 0;

const socket = new LiveSocket(
  page.session ? `/ws/sessions/${page.session}/` : `/ws/devices/${page.device}/`,
  {
    onUpdate: apply,
    onOpen() {
      isFirstUpdate = true;
      watch();
    },
    onClose() {
      heading.disconnected();
      if (isLive) trees.lose("Not connected", "The tree comes back with the server.");
    },
  },
);
const heading = new Heading((message) => socket.send(message), Boolean(page.session));
const inspector = new Inspector(canOperate ? tap : undefined);
const stage = new Stage(inspector, hurry);
const trees = new Trees(inspector, stage, (message) => socket.request(message));
const timeline = new Timeline((points) => trees.flashTouch(points), showScreenOf);
const agentView = new AgentView(showGeneration);
const logcat = isLive ? new Logcat() : null;
const debuggerPanel = isLive && canOperate ? new DebuggerPanel() : null;

/** @param {Update} update */
function apply(update) {
  if (update.status) {
    session = update.status.session;
    heading.update(update.status);
    stage.update(update.status);
    timeline.follow(session);
    const { touch, use_session: useSession } = update.status.may;
    byId("main").toggleAttribute("data-no-input", !touch);
    byId("main").toggleAttribute("data-no-commands", !touch || Boolean(session?.open && !useSession));
    debuggerPanel?.follow(update.status);
    if (!session) agentView.show("", []);
  }
  if (update.crashed) timeline.markCrashed(update.crashed);
  if (update.timeline) timeline.add(update.timeline, isFirstUpdate);
  if (update.generations && session) {
    agentView.show(session.id, update.generations);
    if (!isLive && isFirstUpdate) showGeneration(update.generations[0]?.generation);
  }
  if (update.log) logcat?.add(update.log);
  if (update.requests) {
    const drawn = new DOMParser().parseFromString(update.requests, "text/html").body.children[0];
    morph(byId("network-content"), drawn);
  }
  if (update.tree?.package) {
    logcat?.offerApp(update.tree.package);
    debuggerPanel?.offerApp(update.tree.package);
  }
  trees.update(update);
  isFirstUpdate = false;
}

/** @param {number | undefined} number @param {number[][]} [touches] */
function showGeneration(number, touches) {
  if (number && session) trees.openGeneration(session.id, number, touches);
  else trees.showNoneKept();
}

/** As a generation if it was one, since that has the agent's refs. @param {Step} step */
function showScreenOf(step) {
  if (isLive && !(step.tree && step.touches.length)) return trees.backToLive();
  const generation = agentView.generationOf(step);
  if (step.tree && !generation) trees.openStep(step);
  else showGeneration(generation, step.touches);
}

/** Nothing is read from the device for a tab that nobody can see. */
function watch() {
  const requests = !document.hidden && !byId("network").hidden;
  socket.send({ type: "watch", topics: document.hidden ? [] : [...topics], requests });
}

/** The picture has changed, so the tree is worth reading again soon. */
function hurry() {
  hurrying ||= setTimeout(() => {
    hurrying = 0;
    socket.send({ type: "hurry" });
  }, HURRY_AT_MOST_EVERY_MS);
}

/** @param {string} selector */
async function tap(selector) {
  if (!session?.open)
    return toast("bad", "Not tapped: no session is open.", "Start a session, or click the screen itself.");
  // Without waiting: what turns up later under this selector is not what the person pointed at.
  const tapped = await runCommand("/actions/tap", { session_id: session.id, ref: selector, timeout_ms: 0 });
  if (tapped?.warning) toast("warn", tapped.warning);
}

wireTabs();
acceptDrops((file) => trees.openDump(file));
document.addEventListener("visibilitychange", watch);
byId("network").addEventListener("shown", watch);
if (isLive) {
  trees.backToLive();
  byId("back-to-live").addEventListener("click", () => trees.backToLive());
  byId("logcat").addEventListener("shown", () => {
    topics.add("log");
    watch();
  });
}
