// The debugger's panel. It reads through its own socket, and changes things through the ordinary commands.
import { byId, closest, fieldById, fill, notice, onPicked, say } from "../shared/dom.js";
import { asRefusal, once, runCommand } from "../shared/requests.js";
import { LiveSocket } from "../shared/socket.js";
import { toast, toastProblem } from "../shared/toasts.js";
import { upload } from "../uploads.js";
import { Breakpoints } from "./breakpoints.js";
import { LogHits } from "./log-hits.js";
import { StackView } from "./stack.js";

/** @import { Attached, State } from "./types.js" */

const NO_SESSION = ["No session is open", "A debugger belongs to a session. Start one to attach it."];

export class DebuggerPanel {
  /** @type {LiveSocket | null} */
  #socket = null;
  /** @type {string | null} */
  #session = null;
  /** @type {Attached | null} */
  #state = null;
  #whyNone = NO_SESSION;
  #offered = "";
  #stack = new StackView(
    (question) => /** @type {LiveSocket} */ (this.#socket).request({ type: "ask", question }),
    () => this.#showControls(),
  );
  #breakpoints = new Breakpoints((route, fields) => this.#run(route, fields));
  #log = new LogHits();

  constructor() {
    // Nothing is opened for a panel that nobody has looked at.
    byId("debugger").addEventListener("shown", () => {
      this.#socket ??= new LiveSocket("/ws/debugger/", {
        onOpen: () => this.#subscribe(),
        onUpdate: ({ state }) => this.#apply(state),
        onClose: () => this.#showNotice("Not connected", "The debugger comes back with the server."),
      });
    });
    byId("debug-attach").addEventListener("submit", (event) => {
      event.preventDefault();
      const app = fieldById("debug-package").value.trim();
      once(byId("debug-attach"), () => this.#run("attach", { package: app }));
    });
    this.#onPress("reattach", () =>
      this.#run("attach", { package: this.#state?.process.package, process: this.#state?.process.name }),
    );
    this.#onPress("detach", () => this.#run("detach"));
    this.#onPress("resume", () => this.#run("resume"));
    this.#onPress("pause", () => this.#run("pause", { thread: this.#stack.thread }));
    byId("debug-steps").addEventListener("click", (event) => {
      const kind = closest(event, "[data-step]")?.dataset.step;
      if (kind && this.#stack.isStopped)
        once(byId("debug-steps"), () => this.#run(`step_${kind}`, { thread: this.#stack.thread }));
    });
    onPicked("debug-mapping", ([file]) => this.#loadMapping(file));
    this.#subscribe();
  }

  /** @param {import("../shared/types.js").Status} status */
  follow({ session, control, may }) {
    const id = session && may.use_session && may.touch ? session.id : null;
    const how = may.take_over ? "Take over to use its debugger." : "Only they can use its debugger.";
    const whyNone = session?.open ? [`${control?.holder ?? session.owner} has this session`, how] : NO_SESSION;
    if (id === this.#session && (id || String(whyNone) === String(this.#whyNone))) return;
    this.#session = id;
    this.#whyNone = whyNone;
    this.#subscribe();
  }

  /** The app in front is the likely one, unless a person has typed another. @param {string} app */
  offerApp(app) {
    const field = fieldById("debug-package");
    if (field.value === this.#offered && document.activeElement !== field) field.value = this.#offered = app;
  }

  #subscribe() {
    this.#socket?.send({ type: "follow", session_id: this.#session });
    if (this.#session) this.#showNotice("Asking the debugger…");
    else this.#showNotice(this.#whyNone[0], this.#whyNone[1]);
  }

  /** @param {string} name @param {() => Promise<unknown>} work */
  #onPress(name, work) {
    const button = byId(`debug-${name}`);
    button.addEventListener("click", () => once(button, work));
  }

  /** @param {string} route @param {object} [fields] */
  #run(route, fields = {}) {
    return runCommand(`/debug/${route}`, { session_id: this.#session, ...fields });
  }

  /** @param {File} file */
  async #loadMapping(file) {
    try {
      const loaded = await this.#run("mapping/load", { path: await upload(file) });
      if (loaded) toast("good", `Loaded ${loaded.class_count} classes`, file.name);
    } catch (error) {
      toastProblem(asRefusal(error));
    }
  }

  /** @param {string} title @param {string} [nextStep] */
  #showNotice(title, nextStep, canAttach = false) {
    this.#state = null;
    fill(byId("debug-notice"), ...notice(title, nextStep));
    byId("debug-attach").hidden = !canAttach;
    byId("debug-start").hidden = false;
    byId("debug-bench").hidden = true;
  }

  /** @param {State} state */
  #apply(state) {
    if (!this.#session) return;
    if ("error" in state) return this.#showNotice(state.error.message, state.error.remediation);
    if (state.status === "not_attached") {
      const how = "Attach to a debuggable app that is running, here or with `agentweb debug attach`.";
      return this.#showNotice("No debugger is attached", how, true);
    }
    const earlier = this.#state?.attachment === state.attachment ? this.#state : null;
    this.#state = state;
    byId("debug-start").hidden = true;
    byId("debug-bench").hidden = false;
    fill(byId("debug-process"), `${state.process.name} · pid ${state.process.pid}`);
    fill(byId("debug-mapping-name"), state.mapping ?? "Mapping…");
    this.#breakpoints.show(state.breakpoints, !state.ending);
    this.#log.add(state.log, state.log_total, !earlier);
    const hasMoved = earlier?.moves !== state.moves || earlier.status !== state.status;
    if (hasMoved || earlier?.mapping !== state.mapping) this.#stack.refresh(state);
    this.#showControls();
  }

  #showControls() {
    if (!this.#state) return;
    const { ending, is_held: isHeld, stops } = this.#state;
    const badge = byId("debug-state");
    badge.dataset.tone = byId("debug-headline").dataset.tone = ending ? "bad" : isHeld ? "warn" : "good";
    fill(badge, ending ? "Disconnected" : isHeld ? "Stopped" : "Running");
    const stop = stops.find(({ id }) => `#${id}` === this.#stack.thread) ?? stops.at(-1);
    const endings = /** @type {Record<string, string>} */ ({ app_crashed: "The app crashed: " });
    const why = ending ? (endings[ending.reason] ?? "") + ending.detail : stop?.headline;
    say(byId("debug-headline"), why ?? (isHeld && "Held at its start. Set breakpoints, then resume."));
    byId("debug-resume").hidden = !isHeld;
    byId("debug-pause").hidden = Boolean(ending) || this.#stack.isStopped;
    byId("debug-reattach").hidden = !ending;
    byId("debug-steps").hidden = Boolean(ending);
    // Not `disabled`, which would take the focus from the button between two steps.
    for (const button of byId("debug-steps").children) button.ariaDisabled = String(!this.#stack.isStopped);
  }
}
