// The pages of evidence and spans. The server draws them, and says when a list has grown.
import { closest } from "../shared/dom.js";
import { keepDrawn, redrawFor } from "../shared/redrawing.js";
import { runCommand } from "../shared/requests.js";

addEventListener("click", (event) => {
  const pin = closest(event, "#pin");
  if (pin) runCommand("/evidence/pin", { id: pin.dataset.id, remove: pin.ariaPressed === "true" });
});
addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement) redrawFor(new URLSearchParams({ baseline: target.value }));
});
keepDrawn("/ws/review/");
