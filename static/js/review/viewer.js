// The viewer of a trace or a bundle. The server draws what is known of the chosen step.
import { Inspector } from "../inspector/inspector.js";
import { byId, closest, fieldById, followEnd, html } from "../shared/dom.js";
import { morph } from "../shared/morph.js";
import { asRefusal, once, runCommand } from "../shared/requests.js";
import { LiveSocket } from "../shared/socket.js";
import { wireTabs } from "../shared/tabs.js";
import { toastProblem } from "../shared/toasts.js";
import { Sides } from "./sides.js";
import { Steps } from "./steps.js";

const { key = "", trace, base = "", first, place: opening } = byId("main").dataset;
const steps = new Steps(key, Number(first), choose);
const sides = new Sides(new Inspector());
const showNewestComment = followEnd(byId("comments"));
let place = Number(opening);
let redraws = 0;

/** @param {number} wanted */
function choose(wanted) {
  if (wanted === place || wanted < steps.first || wanted > steps.last) return;
  place = wanted;
  history.replaceState(null, "", `${base}${place}/`);
  steps.mark(place);
  redraw();
}

async function redraw() {
  const turn = ++redraws;
  const response = await fetch(`/review/${key}/steps/${place}`).catch(() => null);
  const text = response?.ok && (await response.text());
  if (turn !== redraws) return;
  if (!text) {
    // The panels still show another step, which must not pass for this one.
    toastProblem({ message: `Step ${place} could not be loaded.`, remediation: "Reload the page." });
    return;
  }
  for (const part of [...new DOMParser().parseFromString(text, "text/html").body.children])
    morph(byId(part.id), part);
  applyDrawn();
}

/** Brings what scripts own in line with what the server drew. */
function applyDrawn() {
  for (const select of byId("actions").querySelectorAll("select")) select.value = select.dataset.value ?? "";
  const commented = [...byId("comments").querySelectorAll("[data-place]")];
  steps.markCommented(commented.map((comment) => Number(comment.getAttribute("data-place"))));
  showNewestComment();
  fieldById("comment").placeholder = place ? `Comment on step ${place}` : "";
  sides.show(byId("overview-content").dataset.scene || '{"sides": []}');
}

async function catchUp() {
  await steps.load(base).catch(asRefusal);
  if (place) await redraw();
  else choose(steps.last);
}

/** @param {string} format */
async function exportAs(format) {
  const exported = await runCommand("/trace/export", { id: key, format });
  if (exported)
    html("a", { href: `/api/v1/artifacts/file/${exported.file}`, download: exported.file_name }).click();
}

addEventListener("keydown", (event) => {
  const isTaken = closest(event, "input, textarea, select, [role=tab], #elements");
  const isUpOrDown = event.key === "ArrowUp" || event.key === "ArrowDown";
  const scrollsText = isUpOrDown && closest(event, ".beside");
  if (isTaken || scrollsText || event.altKey || event.ctrlKey || event.metaKey) return;
  const wanted = {
    ArrowLeft: place - 1,
    ArrowUp: place - 1,
    ArrowRight: place + 1,
    ArrowDown: place + 1,
    Home: steps.first,
    End: steps.last,
  }[event.key];
  if (wanted === undefined) return;
  event.preventDefault();
  choose(wanted);
});

addEventListener("click", (event) => {
  const pin = closest(event, "#pin");
  if (pin) once(pin, () => runCommand("/trace/pin", { id: key, remove: pin.ariaPressed === "true" }));
  const wanted = Number(closest(event, "[data-goes-to]")?.dataset.goesTo);
  if (wanted >= steps.first && wanted <= steps.last) {
    event.preventDefault();
    choose(wanted);
  }
});

byId("actions").addEventListener("change", async ({ target }) => {
  if (!(target instanceof HTMLSelectElement)) return;
  if (target.id === "export") await exportAs(target.value);
  else await runCommand("/failures/set", { id: key, [target.id]: target.value });
  redraw();
});

const form = /** @type {HTMLFormElement} */ (byId("comment-form"));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const field = fieldById("comment");
  const text = field.value;
  once(form, async () => {
    // Only once it is stored, and only if nothing more has been written meanwhile.
    if ((await runCommand("/failures/comment", { id: key, step: place, text })) && field.value === text)
      field.value = "";
  });
});
byId("comment").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

wireTabs();
applyDrawn();
await steps.load(base).catch((error) => toastProblem(asRefusal(error)));
steps.mark(place);
new LiveSocket(`/ws/review/${trace}/`, { onUpdate: catchUp });
