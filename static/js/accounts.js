// The pages of an account and of the team. A form, button or select with `data-route` runs that command.
import { byId, closest, fill, prose } from "./shared/dom.js";
import { redrawPage } from "./shared/redrawing.js";
import { once, runCommand } from "./shared/requests.js";
import { showSecret } from "./shared/secret.js";
import { toast } from "./shared/toasts.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("result"));

/**
 * `data-question` is asked first. `data-done` is said afterwards, with `data-next` if there is a secret to show.
 * @param {HTMLElement} control
 * @param {Record<string, unknown>} given
 */
function run(control, given) {
  const { route = "", question, done = "", next = "", name, id, all } = control.dataset;
  return once(control, async () => {
    const reply = (!question || confirm(question)) && (await runCommand(route, { name, id, all: all && true, ...given }));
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
  // By a double click's second half, another row's button may have moved under the pointer.
  if (button && event.detail < 2) run(button, {});
});
addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLSelectElement)) return;
  if (target.dataset.route) run(target, { [target.name]: target.value });
  else if (target.form?.role === "search") target.form.requestSubmit();
});
dialog.addEventListener("close", () => showSecret(""));
// No socket tells of a delivery, so the page looks again while one is on its way.
setInterval(() => !document.hidden && document.querySelector("[data-changing]") && redrawPage(), 2000);
