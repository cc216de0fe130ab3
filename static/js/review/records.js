// The pages of evidence and spans. The server draws them, and says when a list has grown.
import { byId, closest } from "../shared/dom.js";
import { morph } from "../shared/morph.js";
import { runCommand } from "../shared/requests.js";
import { LiveSocket } from "../shared/socket.js";

let redraws = 0;

async function redraw() {
  const turn = ++redraws;
  const text = await fetch(location.href).then(
    (response) => response.text(),
    () => "",
  );
  const wanted = new DOMParser().parseFromString(text, "text/html").querySelector("main.overview");
  if (!wanted || turn !== redraws) return;
  wanted.querySelector("details")?.toggleAttribute("open", !!document.querySelector("details[open]"));
  morph(byId("main"), wanted);
}

addEventListener("click", (event) => {
  const pin = closest(event, "#pin");
  if (pin) runCommand("/evidence/pin", { id: pin.dataset.id, remove: pin.ariaPressed === "true" });
});
addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLSelectElement)) return;
  history.replaceState(null, "", `?${new URLSearchParams({ baseline: target.value })}`);
  redraw();
});
new LiveSocket("/ws/review/", { onUpdate: redraw });
