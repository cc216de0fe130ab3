import { byId, fill } from "./dom.js";

/** Puts a link or token that the server tells only once into `parts/secret.html`. @param {string} text */
export function showSecret(text) {
  fill(byId("secret-text"), text);
  byId("copy-secret").dataset.copy = text;
  byId("secret").hidden = !text;
  if (text) byId("copy-secret").focus();
}
