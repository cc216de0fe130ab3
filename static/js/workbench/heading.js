import { byId, fill, html, icon, minuteOf, say } from "../shared/dom.js";
import { once, runCommand, unreachable } from "../shared/requests.js";
import { toast, toastProblem } from "../shared/toasts.js";

/** @import { Status } from "../shared/types.js" */

/** The top of the page: its session, and who has control. */
export class Heading {
  /** @type {Status | null} */
  #status = null;
  #control = /** @type {HTMLButtonElement | null} */ (document.getElementById("control"));

  /**
   * @param {(message: object) => boolean} send
   * @param {boolean} isPinned Whether the page is one session's own.
   */
  constructor(send, isPinned) {
    this.isPinned = isPinned;
    if (!this.#control) return;
    this.#control.addEventListener("click", () => {
      if (!send({ type: this.#status?.control?.mine ? "hand_back" : "take_over" }))
        toastProblem(unreachable());
    });
    const start = byId("start-session");
    start.addEventListener("click", () =>
      once(start, async () => {
        const started = await runCommand("/sessions/start", { device_serial: this.#status?.device.serial });
        if (started && isPinned) location.assign(`/sessions/${started.session_id}/`);
      }),
    );
    this.#wireStop(byId("stop-session"));
  }

  /** @param {Status} status */
  update(status) {
    this.#status = status;
    const { device, session, control, hold, may } = status;
    const name =
      session &&
      html(
        this.isPinned ? "span" : "a",
        { href: !this.isPinned && `/sessions/${session.id}/` },
        html("code", {}, session.id),
      );
    const [word, tone] = !session?.open ? ["Closed", ""] : session.lapsed ? ["Idle", "warn"] : ["Open", "good"];
    const state = html("span", { class: "badge dotted", "data-tone": tone }, word);
    const summary = session ? [name, state] : [html("span", { class: "muted" }, "Waiting for a session")];
    // On a closed session's page, the device's present holder would pass for that session's.
    const holder = hold ? describeHold(hold) : session?.open && describeLapse(session);
    fill(byId("session-summary"), ...summary, (session?.open || !this.isPinned) && holder);
    if (!this.#control) return;
    byId("start-session").hidden = !may.start || Boolean(device.remedy);
    byId("stop-session").hidden = !may.stop;
    this.#control.hidden = !may.take_over;
    this.#control.disabled = control ? !control.mine : Boolean(device.remedy);
    fill(this.#control, icon("person"), control?.mine ? "Hand back" : "Take over");
    say(
      byId("control-banner"),
      ...(control ? [icon("person"), html("span", {}, ...explainControl(control))] : []),
    );
  }

  /** The server ends a takeover with its socket, so the page must stop claiming it. */
  disconnected() {
    if (!this.#status || !this.#control) return;
    if (this.#status.control?.here)
      toast("warn", "Your control has lapsed.", "The connection was lost, so the agent may act again.");
    this.update({ ...this.#status, control: null });
    this.#control.disabled = true;
  }

  /** It ends an agent's work for good, so it takes two presses. @param {HTMLElement} stop */
  #wireStop(stop) {
    const label = stop.textContent;
    /** @type {string | undefined} */
    let armedFor;
    const disarm = () => {
      armedFor = undefined;
      fill(stop, label);
    };
    stop.addEventListener("click", () => {
      const sessionId = this.#status?.session?.id;
      const isConfirmed = armedFor === sessionId;
      disarm();
      if (isConfirmed) return once(stop, () => runCommand("/sessions/stop", { session_id: sessionId }));
      armedFor = sessionId;
      fill(stop, "Press again to stop");
      // Safari does not focus a button that is clicked.
      stop.focus();
    });
    stop.addEventListener("blur", disarm);
  }
}

/** @param {NonNullable<Status["hold"]>} hold */
export function describeHold({ holder, until }) {
  const attributes = { class: "hold", title: "Each command of theirs extends it." };
  return html("span", attributes, `held by ${holder} until `, html("time", { datetime: until }, minuteOf(until)));
}

/** @param {NonNullable<Status["session"]>} session */
function describeLapse({ owner }) {
  return html("span", { class: "muted" }, `left by ${owner}, so the device is free`);
}

/** @param {NonNullable<Status["control"]>} control */
function explainControl({ holder, mine, here }) {
  const meanwhile = "The agent can read the screen, but its input is refused";
  if (here)
    return [html("strong", {}, "You have control."), ` ${meanwhile} until you hand back or leave this page.`];
  if (mine)
    return [html("strong", {}, "You have control in another tab."), ` ${meanwhile} until you hand back.`];
  return [html("strong", {}, `${holder} has control.`), ` ${meanwhile}, as is yours, until they hand back.`];
}
