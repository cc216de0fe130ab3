import { byId } from "./dom.js";
import { Refusal, unreachable } from "./requests.js";
import { toastProblem } from "./toasts.js";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;
const ACCESS_ENDED = 4401;
// The server answers a ping after a second. A cut network closes nothing, so silence is the only sign.
const MOST_SILENT_SECONDS = 8;

/** @type {Set<object>} */
const unanswered = new Set();

/**
 * The page says that it is out of date while any of its sources gets no answer from the server.
 * @param {object} source
 * @param {boolean} isAnswered
 */
export function noteAnswer(source, isAnswered) {
  if (isAnswered) unanswered.delete(source);
  else unanswered.add(source);
  byId("disconnected").hidden = !unanswered.size;
}

/**
 * @typedef {object} Listener
 * @property {(update: any) => void | Promise<void>} onUpdate The next comes only when this one is done.
 * @property {() => void} [onOpen] Also after reconnecting, when the server starts from nothing.
 * @property {() => void} [onClose]
 */

/** A dashboard websocket. It acknowledges updates, reconnects, and says when the page is out of date. */
export class LiveSocket {
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Map<number, { resolve: (answer: any) => void, reject: (refusal: Refusal) => void }>} */
  #awaited = new Map();
  #questions = 0;
  #retryMs = FIRST_RETRY_MS;
  #silentSeconds = 0;

  /** @param {string} path @param {Listener} listener */
  constructor(path, listener) {
    this.path = path;
    this.listener = listener;
    this.#connect();
    // Counted and not timed, so that a page that was busy does not blame the server.
    setInterval(() => this.#socket && ++this.#silentSeconds > MOST_SILENT_SECONDS && this.#retry(), 1000);
  }

  /** @param {object} message @returns {boolean} Whether it could be sent. */
  send(message) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(JSON.stringify(message));
    return true;
  }

  /** @param {object} message @returns {Promise<any>} */
  request(message) {
    return new Promise((resolve, reject) => {
      const id = ++this.#questions;
      if (this.send({ ...message, id })) this.#awaited.set(id, { resolve, reject });
      else reject(unreachable());
    });
  }

  #connect() {
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}${this.path}`);
    this.#socket = socket;
    this.#silentSeconds = 0;
    socket.onopen = () => {
      socket.send("ping");
      this.listener.onOpen?.();
    };
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    // The page comes back as the form for signing in, or with the controls of the new role.
    socket.onclose = ({ code }) => (code === ACCESS_ENDED ? location.reload() : this.#retry());
  }

  #retry() {
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
    // A browser does not say why a handshake failed, and the sign-in may have ended meanwhile.
    fetch("/api/v1/users/whoami").then(
      ({ status }) => status === 401 && location.reload(),
      () => {},
    );
    noteAnswer(this, false);
    for (const { reject } of this.#awaited.values()) reject(unreachable());
    this.#awaited.clear();
    this.listener.onClose?.();
    setTimeout(() => this.#connect(), this.#retryMs);
    this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
  }

  /** @param {any} message */
  async #receive(message) {
    this.#silentSeconds = 0;
    noteAnswer(this, true);
    if (message.type === "pong") {
      this.#socket?.send("ping");
    } else if (message.type === "refused") {
      toastProblem(message.error);
    } else if (message.type === "answer") {
      const waiting = this.#awaited.get(message.id);
      this.#awaited.delete(message.id);
      if (message.answer.error) waiting?.reject(new Refusal(message.answer.error));
      else waiting?.resolve(message.answer);
    } else {
      this.#retryMs = FIRST_RETRY_MS;
      try {
        await this.listener.onUpdate(message);
      } finally {
        this.send({ type: "ack" });
      }
    }
  }
}
