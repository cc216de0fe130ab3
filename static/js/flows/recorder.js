// The Record tab. A recording is a started trace, and its script is what `task record` makes of that.
import { byId, fieldById, fill, html, prose, say } from "../shared/dom.js";
import { asRefusal, fetchJson, once, runCommand } from "../shared/requests.js";
import { LiveSocket } from "../shared/socket.js";
import { toastProblem } from "../shared/toasts.js";

/** @import { Status, Update } from "../shared/types.js" */

const page = byId("main").dataset;
const toggle = fieldById("record-toggle");
/** @type {Status | null} */
let status = null;
/** @type {{ id: string, session: string, isActive: boolean } | null} */
let trace = null;
/** @type {{ script: string, file_name: string } | null} */
let recorded = null;
/** The inspector's element. @type {{ selector: string, text: string } | null} */
let chosen = null;
/** The steps that the person does without. @type {number[]} */
let leftOut = [];
let turn = 0;

function draw() {
  const isActive = Boolean(trace?.isActive);
  fill(toggle, isActive ? "Stop recording" : "Start recording");
  toggle.disabled = !status;
  byId("record-name-field").hidden = isActive;
  byId("record-checks").hidden = !isActive;
  byId("record-results").hidden = isActive || !recorded;
  fieldById("record-shown").disabled = !chosen;
  fieldById("record-text").disabled = !chosen?.text;
  fill(byId("record-chosen"), chosen?.selector ?? "Choose an element in the inspector to check it");
  const script = byId("record-script");
  say(script, recorded?.script);
  script.scrollTop = script.scrollHeight;
  byId("record-copy").dataset.copy = recorded?.script ?? "";
  const hint = isActive
    ? "Recording. Click and type on the screen, and the script grows here."
    : "Record what you or an agent do on this device as a flow that CI can repeat.";
  const mayRecord = !status || (status.may.touch && (status.may.use_session || !status.session?.open));
  say(byId("record-hint"), !recorded && (mayRecord ? hint : "You can record once the device and its session are yours."));
}

async function refresh() {
  if (!trace) return draw();
  const own = ++turn;
  const asked = JSON.stringify({ id: trace.id, leave_out: leftOut });
  const reply = await fetchJson("/api/v1/tasks/record", asked).catch(asRefusal);
  if (own !== turn) return;
  const refusal = reply instanceof Error ? asRefusal(reply) : null;
  recorded = refusal ? null : reply;
  const lost = /** @type {number[] | undefined} */ (refusal?.context.steps);
  const isStillEmpty = trace.isActive && !lost && refusal?.code === "ERR_TRACE_INVALID";
  const leaveOut = html("button", { type: "button", class: "button small" }, "Do without");
  leaveOut.addEventListener("click", () => {
    leftOut.push(...(lost ?? []));
    refresh();
  });
  say(byId("record-fault"), ...(refusal && !isStillEmpty ? [...prose(refusal.message), lost && leaveOut] : []));
  draw();
}

/** Takes up a recording that began before this page was opened, and notices one that has ended elsewhere. */
async function followTrace() {
  const session = status?.session?.open && status.session.id;
  const before = trace;
  const [active] = session ? (await fetchJson(`/api/v1/trace/status?session_id=${session}`)).traces : [];
  if (trace !== before) return;
  if (active && !trace) trace = { id: active.trace_id, session: active.session_id, isActive: true };
  else if (trace && trace.id !== active?.trace_id) trace = { ...trace, isActive: false };
}

async function start() {
  const session = status?.session?.open
    ? status.session.id
    : (await runCommand("/sessions/start", { device_serial: status?.device.serial }))?.session_id;
  const label = fieldById("record-name").value.trim() || null;
  const started = session && (await runCommand("/trace/start", { session_id: session, label }));
  if (!started) return;
  [trace, recorded, leftOut] = [{ id: started.trace_id, session, isActive: true }, null, []];
}

async function stop() {
  if (!trace || !(await runCommand("/trace/stop", { session_id: trace.session }))) return;
  trace = { ...trace, isActive: false };
}

/** The check is run, and so recorded. @param {string} id @param {string} route @param {() => object} more */
function wireCheck(id, route, more) {
  byId(id).addEventListener("click", () =>
    once(byId(id), () => runCommand(route, { session_id: trace?.session, ref: chosen?.selector, ...more() })),
  );
}

/** @param {Update} update */
async function apply(update) {
  status = update.status ?? status;
  if (!update.status && !(update.timeline && trace?.isActive)) return;
  await followTrace().catch((error) => toastProblem(asRefusal(error)));
  await refresh();
}

const socketPath = page.session ? `/ws/sessions/${page.session}/` : `/ws/devices/${page.device}/`;
byId("record").addEventListener("shown", () => new LiveSocket(socketPath, { onUpdate: apply }), { once: true });
byId("details").addEventListener("chosen", (event) => {
  chosen = /** @type {CustomEvent} */ (event).detail;
  draw();
});
toggle.addEventListener("click", () => once(toggle, () => (trace?.isActive ? stop() : start()).then(refresh)));
wireCheck("record-shown", "/expect/exists", () => ({}));
wireCheck("record-text", "/expect/state", () => ({ text: chosen?.text }));
byId("record-save").addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([recorded?.script ?? ""]));
  html("a", { href, download: recorded?.file_name }).click();
  URL.revokeObjectURL(href);
});
byId("record-run").addEventListener("click", () => {
  const flow = { name: recorded?.file_name, script: recorded?.script, serial: status?.device.serial };
  sessionStorage.setItem("recorded-flow", JSON.stringify(flow));
});
draw();
