/** Sends input as it happens. One gesture is open at a time, and each becomes one step of the history. */

/** @typedef {"touch" | "wheel" | "key" | "type" | "rotate"} Command */
/** @typedef {{x?: number, y?: number, text?: string, is_repeat?: boolean, is_last?: boolean, is_abandoned?: boolean}} Piece */

// The server lets go of a gesture that falls silent.
const KEEP_ALIVE_MS = 400;

export class Gestures {
  #connection;
  #onDropped;
  /** @type {{command: Command, beganAt: number, last: Piece} | null} */
  #open = null;
  #keepAlive = 0;
  #idle = 0;

  /** @param {import("./connection.js").Connection} connection @param {() => void} onDropped */
  constructor(connection, onDropped) {
    this.#connection = connection;
    this.#onDropped = onDropped;
  }

  get open() {
    return this.#open;
  }

  /** Input that is whole. @param {Command} command @param {object} fields @param {number} at */
  send(command, fields, at) {
    this.#start(command, fields, at, false);
  }

  /** @param {Command} command @param {object} fields @param {number} at */
  begin(command, fields, at) {
    if (!this.#start(command, fields, at, true)) return;
    this.#open = { command, beganAt: at, last: {} };
    this.#keepAlive = setInterval(() => this.#more(this.#open?.last ?? {}, performance.now()), KEEP_ALIVE_MS);
  }

  /** @param {Piece} piece @param {number} at */
  extend(piece, at) {
    if (this.#open) this.#open.last = { x: piece.x, y: piece.y };
    this.#more(piece, at);
  }

  /** For a wheel or a keyboard, which have no end of their own. @param {number} idleMs */
  endAfter(idleMs) {
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => this.end(), idleMs);
  }

  /** @param {Piece} [piece] @param {number} [at] */
  end(piece = this.#open?.last, at = performance.now()) {
    this.#more({ ...piece, is_last: true }, at);
    this.forget();
  }

  /** A finger that did not lift by its owner's will must not click. */
  interrupt() {
    this.end(this.#open?.command === "touch" ? { is_abandoned: true } : undefined);
  }

  forget() {
    clearInterval(this.#keepAlive);
    clearTimeout(this.#idle);
    this.#open = null;
  }

  /** @param {Command} command @param {object} fields @param {number} at @param {boolean} isLive */
  #start(command, fields, at, isLive) {
    this.interrupt();
    const stamped = { ...fields, made_at: this.#connection.serverTime(at) };
    const sent = this.#connection.send({ type: "input", command, fields: stamped, is_live: isLive });
    if (!sent) this.#onDropped();
    return sent;
  }

  /** @param {Piece} piece @param {number} at */
  #more(piece, at) {
    if (!this.#open) return;
    this.#connection.send({ type: "more", after_ms: Math.max(0, at - this.#open.beganAt), ...piece });
  }
}
