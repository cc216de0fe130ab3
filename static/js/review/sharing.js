import { byId, closest, fieldById, html, say } from "../shared/dom.js";
import { asRefusal, fetchJson, once } from "../shared/requests.js";
import { showSecret } from "../shared/secret.js";

/** @typedef {{ share_id: string, created_by: string, expires_at: string }} Share */

/** The dialog that makes, lists and revokes a bundle's links. @param {string} key */
export function wireSharing(key) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("sharing"));
  let newest = "";

  /** A toast would lie behind the dialog. @param {() => Promise<unknown>} [change] */
  async function listAfter(change) {
    say(byId("share-fault"));
    try {
      await change?.();
      /** @type {{ shares: Share[] }} */
      const { shares } = await fetchJson(`/api/v1/shares?id=${key}`);
      say(byId("shares"), ...shares.map(row));
      if (!shares.some((share) => share.share_id === newest)) showSecret("");
    } catch (error) {
      say(byId("share-fault"), asRefusal(error).message);
    }
  }

  /** @param {Share} share */
  function row({ share_id: id, created_by: creator, expires_at: expiry }) {
    const until = new Date(expiry).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
    const revoke = html("button", { type: "button", class: "button small" }, "Revoke");
    revoke.addEventListener("click", () =>
      once(revoke, () => listAfter(() => fetchJson("/api/v1/shares/revoke", JSON.stringify({ id })))),
    );
    const mayRevoke = document.body.dataset.role === "admin" || creator === dialog.dataset.user;
    const facts = html("span", { class: "muted grow clip" }, `by ${creator}, until ${until}`);
    return html("li", { class: "spread" }, html("code", {}, id), facts, mayRevoke && revoke);
  }

  async function create() {
    const fields = { id: key, days: Number(fieldById("share-days").value) };
    const { share, link } = await fetchJson("/api/v1/shares/create", JSON.stringify(fields));
    newest = share.share_id;
    showSecret(link);
  }

  addEventListener("click", (event) => {
    if (!closest(event, "#share")) return;
    dialog.showModal();
    listAfter();
  });
  const button = byId("create-share");
  button.addEventListener("click", () => once(button, () => listAfter(create)));
}
