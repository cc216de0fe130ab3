// A failure's log opens at the failure: the crash's first line, or else the end.
import { byId } from "../shared/dom.js";

const CRASH = /FATAL EXCEPTION|Fatal signal|ANR in /;
const panel = byId("log");
const content = byId("log-content");

function scrollToFailure() {
  const { bundleKind } = content.dataset;
  const hasCrashed = bundleKind === "crash" || bundleKind === "anr";
  const crash = hasCrashed && [...content.querySelectorAll("li")].reverse().find((line) => CRASH.test(line.textContent));
  if (crash) panel.scrollTop += crash.getBoundingClientRect().top - panel.getBoundingClientRect().top;
  else panel.scrollTop = bundleKind ? panel.scrollHeight : 0;
}

panel.addEventListener("shown", scrollToFailure);
// Another step was chosen. A redraw of the same one leaves its reader where they are.
new MutationObserver(scrollToFailure).observe(content, { attributeFilter: ["data-file"] });
