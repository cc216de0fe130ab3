// The form that starts a run. Each variable that the flow uses gets a field.
import { byId, fieldById, fill, html, minuteOf, onPicked, prose, say } from "../shared/dom.js";
import { asRefusal, fetchJson } from "../shared/requests.js";
import { LiveSocket } from "../shared/socket.js";

/**
 * An earlier run's request. A variable that was a secret has no value.
 * @typedef {{ text: string, variables: Record<string, string | null>, options: Record<string, any> }} Kept
 */
/**
 * @typedef {object} Device
 * @property {string} address
 * @property {string} serial
 * @property {string} model
 * @property {boolean} free
 * @property {{ name: string, lapses_at: string }} [holder]
 * @property {string} [taken_over_by]
 * @property {string} [remedy]
 */

// A lease lapses unannounced.
const LIST_DEVICES_EVERY_MS = 20_000;
const VARIABLE = /(?<!\\)\$\{([A-Za-z_]\w*)(?::-[^}]*)?\}|@param\s+([A-Za-z_]\w*)/g;

const form = byId("new-run");
const secretName = new RegExp(form.dataset.secretName ?? "", "i");
const [text, name, device] = ["text", "name", "device"].map((id) => fieldById(`flow-${id}`));
/** @type {Kept | null} */
const kept = JSON.parse(form.dataset.kept || "null");
/** Each row outlives its variable, so that editing the flow loses no value. @type {Map<string, HTMLElement>} */
const rows = new Map();
/** Another device never takes its place unasked. @type {string | undefined} */
let wanted;

/** @param {string} variable */
function rowFor(variable) {
  const earlier = kept?.variables[variable];
  const isSecret = earlier === null || secretName.test(variable);
  const value = html("input", {
    name: variable,
    type: isSecret ? "password" : "text",
    value: earlier,
    required: earlier === null,
    placeholder: earlier === null ? "A secret is not kept" : "The flow's default, if it has one",
    autocomplete: "off",
    "aria-label": variable,
  });
  const secret = html("input", { type: "checkbox", checked: isSecret, disabled: secretName.test(variable) });
  secret.addEventListener("change", () =>
    value.setAttribute("type", secret.matches(":checked") ? "password" : "text"),
  );
  return html(
    "div",
    { class: "flow-variable" },
    html("code", { class: "clip" }, variable),
    html("span", { class: "field" }, value),
    html("label", {}, secret, " Secret"),
  );
}

function offerVariables() {
  const texts = [text.value, ...Object.values(kept?.options.includes ?? {})].join("\n");
  const used = [...texts.matchAll(VARIABLE)].map((use) => use[1] ?? use[2]);
  const names = [...new Set([...used, ...Object.keys(kept?.variables ?? {})])].filter(
    (variable) => !variable.startsWith("AD_"),
  );
  for (const variable of names) rows.set(variable, rows.get(variable) ?? rowFor(variable));
  fill(byId("flow-values"), ...names.map((variable) => rows.get(variable)));
  byId("flow-variables").hidden = !names.length;
}

/** @param {"text" | "password"} type */
function assignments(type) {
  return [...byId("flow-values").querySelectorAll("input")]
    .filter((input) => input.type === type && (input.value || kept?.variables[input.name] === ""))
    .map((input) => `${input.name}=${input.value}`);
}

/** @param {unknown} error */
function showRefusal(error) {
  const { message, remediation } = asRefusal(error);
  say(byId("flow-fault"), `${message}\n`, ...prose(remediation));
}

/** Who stands in the way of a run by this user, if anybody. @param {Device} listed */
function obstacleOn({ holder, taken_over_by: controller }) {
  if (holder && holder.name !== form.dataset.user) return `held by ${holder.name} until ${minuteOf(holder.lapses_at)}`;
  return controller && controller !== form.dataset.user && `taken over by ${controller}`;
}

async function offerDevices() {
  /** @type {{ devices: Device[] }} */
  const { devices } = await fetchJson("/api/v1/devices");
  const ready = devices.filter((each) => !each.remedy);
  const usable = ready.filter((each) => !obstacleOn(each));
  const usual = usable.find((each) => each.serial === form.dataset.serial) ?? usable.find((each) => each.free);
  wanted ||= (usual ?? usable[0])?.address;
  const chosen = usable.find((each) => each.address === wanted);
  const options = ready.map((each) =>
    html(
      "option",
      { value: each.address, selected: each === chosen, disabled: !usable.includes(each) },
      `${each.model} (${each.address})${each.free ? "" : `, ${obstacleOn(each) || "in use by you"}`}`,
    ),
  );
  const none = usable.length ? "Choose a device" : ready.length ? "Each device is in use" : "No device is ready";
  fill(device, !chosen && html("option", { value: "" }, none), ...options);
  fieldById("flow-run").disabled = !usable.length;
}

onPicked("flow-file", async ([chosen]) => {
  const isTooLarge = chosen.size > Number(form.dataset.mostBytes);
  say(byId("flow-fault"), isTooLarge && `${chosen.name} is too large for a flow. Split it into several.`);
  if (!isTooLarge) [name.value, text.value] = [chosen.name, await chosen.text()];
  offerVariables();
});
device.addEventListener("change", () => (wanted = device.value));
text.addEventListener("input", offerVariables);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  // Each submission starts a run, so the form stays busy until the run's page has replaced this one.
  // `once` would end sooner, and the guard of double-clicks.js ends when somebody types.
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  say(byId("flow-fault"));
  const request = {
    ...kept?.options,
    text: text.value,
    source_name: name.value,
    serial: device.value,
    env: assignments("text"),
    secrets: assignments("password"),
  };
  try {
    location.assign((await fetchJson(form.dataset.start ?? "", JSON.stringify(request))).url);
  } catch (error) {
    form.ariaBusy = null;
    showRefusal(error);
  }
});
// Back may bring the page as it was left.
addEventListener("pageshow", () => (form.ariaBusy = null));

// The Record tab leaves its script here.
const recorded = JSON.parse(sessionStorage.getItem("recorded-flow") ?? "null");
sessionStorage.removeItem("recorded-flow");
if (recorded) [name.value, form.dataset.serial] = [recorded.name, recorded.serial];
text.value = kept?.text ?? recorded?.script ?? text.value;
offerVariables();
new LiveSocket("/ws/overview/", { onUpdate: () => offerDevices().catch(showRefusal) });
setInterval(() => document.hidden || offerDevices().catch(asRefusal), LIST_DEVICES_EVERY_MS);
