// The pages of an account and of the team. A form, button or select with `data-route` runs that command.
import { byId, closest, fill, prose } from "./shared/dom.js";
import { redrawPage } from "./shared/redrawing.js";
import { once, runCommand } from "./shared/requests.js";
import { showSecret } from "./shared/secret.js";
import { toast } from "./shared/toasts.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("result"));

/**
 * With `data-dry-run`, the server says what would end, and the question lists that.
 * @param {HTMLElement} control
 * @param {Record<string, unknown>} fields
 */
async function isConfirmed(control, fields) {
  const { route = "", question, dryRun } = control.dataset;
  if (!question) return true;
  const foreseen = dryRun === undefined ? { ends: [] } : await runCommand(route, { ...fields, dry_run: true });
  if (!foreseen) return false;
  const asked = control instanceof HTMLSelectElement ? `${question} ${control.value}?` : question;
  const ends = foreseen.ends.map((/** @type {string} */ each) => `\n• ${each}`).join("");
  return confirm(ends ? `${asked}\n\nThis ends for good:${ends}` : asked);
}

/**
 * `data-question` is asked first. `data-done` is said afterwards, with `data-next` if there is a secret to show.
 * @param {HTMLElement} control
 * @param {Record<string, unknown>} given
 */
function run(control, given) {
  const { route = "", done = "", next = "", name, id, all } = control.dataset;
  const fields = { name, id, all: all && true, ...given };
  return once(control, async () => {
    const reply = (await isConfirmed(control, fields)) && (await runCommand(route, fields));
    if (reply && control instanceof HTMLFormElement) control.reset();
    const secret = reply && (reply.link ?? reply.secret);
    if (secret) {
      fill(byId("result-title"), done);
      fill(byId("result-next"), ...prose(next));
      dialog.showModal();
      showSecret(secret);
    } else if (reply) toast("good", done);
    await redrawPage();
    for (const select of document.querySelectorAll("select"))
      select.value = select.dataset.value ?? select.value;
  });
}

addEventListener("submit", (event) => {
  const form = closest(event, "form[data-route]");
  if (!(form instanceof HTMLFormElement)) return;
  event.preventDefault();
  run(form, Object.fromEntries(new FormData(form)));
});
addEventListener("click", (event) => {
  const button = closest(event, "button[data-route]");
  if (button) run(button, {});
});
addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLSelectElement)) return;
  if (target.dataset.route) run(target, { [target.name]: target.value });
  else if (target.form?.role === "search") target.form.requestSubmit();
});
dialog.addEventListener("close", () => showSecret(""));
// These pages have no socket, so they look again while a delivery is on its way or they are out of date.
const UNSETTLED = "[data-changing], #disconnected:not([hidden])";
setInterval(() => !document.hidden && document.querySelector(UNSETTLED) && redrawPage(), 2000);
