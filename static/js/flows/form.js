// The form that starts a run. Each variable that the flow uses gets a field.
import { byId, fieldById, fill, html, prose, say } from "../shared/dom.js";
import { asRefusal, fetchJson } from "../shared/requests.js";

/**
 * An earlier run's request. A variable that was a secret has no value.
 * @typedef {{ text: string, variables: Record<string, string | null>, options: Record<string, any> }} Kept
 */

const VARIABLE = /(?<!\\)\$\{([A-Za-z_]\w*)(?::-[^}]*)?\}|@param\s+([A-Za-z_]\w*)/g;
const SECRET_NAME = /PASSWORD|SECRET|TOKEN|CREDENTIAL|API_?KEY|PRIVATE_?KEY/i;

const form = byId("new-run");
const [text, name, device, file] = ["text", "name", "device", "file"].map((id) => fieldById(`flow-${id}`));
/** @type {Kept | null} */
const kept = JSON.parse(form.dataset.kept || "null");
/** Each row outlives its variable, so that editing the flow loses no value. @type {Map<string, HTMLElement>} */
const rows = new Map();

/** @param {string} variable */
function rowFor(variable) {
  const earlier = kept?.variables[variable];
  const isSecret = earlier === null || SECRET_NAME.test(variable);
  const value = html("input", {
    name: variable,
    type: isSecret ? "password" : "text",
    value: earlier,
    required: earlier === null,
    placeholder: earlier === null ? "A secret is not kept" : "The flow's default",
    autocomplete: "off",
    "aria-label": variable,
  });
  const secret = html("input", { type: "checkbox", checked: isSecret, disabled: SECRET_NAME.test(variable) });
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

async function offerDevices() {
  /** @type {{ devices: { address: string, serial: string, model: string, free: boolean, remedy?: string }[] }} */
  const { devices } = await fetchJson("/api/v1/devices");
  const usable = devices.filter((each) => !each.remedy);
  const chosen = usable.find((each) => each.serial === form.dataset.serial) ?? usable.find((each) => each.free);
  const options = usable.map((each) =>
    html(
      "option",
      { value: each.address, selected: each === chosen },
      `${each.model} (${each.address})${each.free ? "" : ", in use"}`,
    ),
  );
  fill(device, ...options, !options.length && html("option", { value: "" }, "No device is ready"));
  fieldById("flow-run").disabled = false;
}

file.addEventListener("change", async () => {
  const chosen = file.files?.[0];
  if (!chosen) return;
  const isTooLarge = chosen.size > Number(form.dataset.mostBytes);
  say(byId("flow-fault"), isTooLarge && `${chosen.name} is too large for a flow. Split it into several.`);
  if (!isTooLarge) [name.value, text.value] = [chosen.name, await chosen.text()];
  // Or choosing the same file after an edit would do nothing.
  file.value = "";
  offerVariables();
});
text.addEventListener("input", offerVariables);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = fieldById("flow-run");
  button.disabled = true;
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
    button.disabled = false;
    showRefusal(error);
  }
});
// Back may bring the page as it was left, with its button disabled.
addEventListener("pageshow", ({ persisted }) => persisted && offerDevices().catch(showRefusal));

// The Record tab leaves its script here.
const recorded = JSON.parse(sessionStorage.getItem("recorded-flow") ?? "null");
sessionStorage.removeItem("recorded-flow");
if (recorded) [name.value, form.dataset.serial] = [recorded.name, recorded.serial];
text.value = kept?.text ?? recorded?.script ?? text.value;
offerVariables();
offerDevices().catch(showRefusal);
