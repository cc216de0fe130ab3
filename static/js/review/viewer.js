// The viewer of a trace or a bundle. The server draws what is known of the chosen step.
import { Inspector } from "../inspector/inspector.js";
import { byId, closest } from "../shared/dom.js";
import { morph } from "../shared/morph.js";
import { asRefusal } from "../shared/requests.js";
import { LiveSocket } from "../shared/socket.js";
import { wireTabs } from "../shared/tabs.js";
import { toastProblem } from "../shared/toasts.js";
import { Sides } from "./sides.js";
import { Steps } from "./steps.js";
import { Teamwork } from "./teamwork.js";

const { key = "", trace, base = "", first, place: opening, steps: stepsAt, shared } = byId("main").dataset;
const steps = new Steps(Number(first), choose);
const sides = new Sides(new Inspector());
// A shared link shows what happened, and nothing of the team.
const teamwork = shared === undefined ? new Teamwork(key, redraw) : null;
let place = Number(opening);
let drawnPlace = place;
let redraws = 0;

/** @param {number} wanted */
function choose(wanted) {
  if (wanted === place || wanted < steps.first || wanted > steps.last) return;
  moveTo(wanted);
  redraw();
}

/** @param {number} wanted */
function moveTo(wanted) {
  place = wanted;
  history.replaceState(null, "", place ? `${base}${place}/` : base);
  steps.mark(place);
}

async function redraw() {
  const turn = ++redraws;
  const text = await fetch(`${stepsAt}/steps/${place}`)
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => "");
  if (turn !== redraws) return;
  if (!text) {
    toastProblem({ message: `Step ${place} could not be loaded.`, remediation: "Choose it again, or reload the page." });
    // The panels and the comment box still belong to that step, and must not pass for this one's.
    if (place !== drawnPlace) moveTo(drawnPlace);
    return;
  }
  drawnPlace = place;
  for (const part of [...new DOMParser().parseFromString(text, "text/html").body.children])
    morph(byId(part.id), part);
  applyDrawn();
}

/** Brings what scripts own in line with what the server drew. */
function applyDrawn() {
  if (teamwork) steps.markCommented(teamwork.follow(place));
  sides.show(byId("overview-content").dataset.scene || '{"sides": []}');
}

async function catchUp() {
  await steps.load(base).catch(asRefusal);
  if (place) await redraw();
  else choose(steps.last);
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
  const wanted = Number(closest(event, "[data-goes-to]")?.dataset.goesTo);
  if (wanted >= steps.first && wanted <= steps.last) {
    event.preventDefault();
    choose(wanted);
  }
});

wireTabs();
applyDrawn();
await steps.load(base).catch((error) => toastProblem(asRefusal(error)));
steps.mark(place);
if (teamwork) new LiveSocket(`/ws/review/${trace}/`, { onUpdate: catchUp });
