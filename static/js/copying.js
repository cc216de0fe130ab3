// Any button with `data-copy` copies that text.
import { closest } from "./shared/dom.js";
import { toast } from "./shared/toasts.js";

const CONFIRM_MS = 1200;

addEventListener("click", async (event) => {
  const button = closest(event, "[data-copy]");
  if (!button) return;
  const text = button.dataset.copy ?? "";
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    toast("bad", "The browser did not allow copying. Select this text:", text);
    return;
  }
  button.dataset.copied = "";
  setTimeout(() => delete button.dataset.copied, CONFIRM_MS);
  toast("good", "Copied", text);
});
