// The pages of flows and runs. The server draws them, and says when to fetch them again.
import { closest } from "./shared/dom.js";
import { keepDrawn } from "./shared/redrawing.js";
import { runCommand } from "./shared/requests.js";

addEventListener("click", async (event) => {
  const button = closest(event, "#cancel");
  if (!(button instanceof HTMLButtonElement)) return;
  button.disabled = true;
  await runCommand("/tasks/cancel", { run_id: button.dataset.run });
  button.disabled = false;
});
keepDrawn("/ws/runs/");
