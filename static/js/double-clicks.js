// On every page, a double click is one press, and a form is sent once.
import { closest } from "./shared/dom.js";

// By the second half, the button may ask for confirmation or do the opposite, or another may have moved there.
addEventListener(
  "click",
  (event) => {
    const control = closest(event, "button, .button, [role=switch]");
    if (event.detail < 2 || !control || control.closest("[data-repeats]")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  { capture: true },
);

// A second request would replace the answer to the first, which has already changed the password or used the link.
addEventListener("submit", (event) => {
  const form = closest(event, "form[method=post]");
  if (!form) return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
// The page is in use again after Back, or after its loading was stopped.
for (const type of ["pageshow", "input"]) {
  addEventListener(type, () => {
    for (const form of document.querySelectorAll("form[method=post]")) form.ariaBusy = null;
  });
}
