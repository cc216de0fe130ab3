/** The mirror's websocket. It reconnects by itself, and stays closed while the tab is hidden. */

/** @typedef {[width: number, height: number, rotation: number]} Geometry */
/**
 * Frames to decode in order, of which only the last is worth painting.
 * @typedef {{codec: string, startsWithKey: boolean, geometry: Geometry, frames: Uint8Array<ArrayBuffer>[],
 *   acknowledge: () => void}} Batch
 */
/**
 * @typedef {object} Listener
 * @property {() => string} address
 * @property {(message: any) => void} onMessage
 * @property {(batch: Batch) => void} onBatch
 * @property {(state: "connecting" | "reconnecting", reason: string) => void} onDown
 */

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
// The server speaks every two seconds. A cut network closes nothing, so silence is the only sign.
const SILENCE_MS = 10_000;
const CLOSED_FOR_GOOD = 4000;
const LOST = "The connection to agentweb was lost. If it does not return, check that the server runs and reload.";

export class Connection {
  /** @type {WebSocket | null} */
  #socket = null;
  #listener;
  #retryMs = FIRST_RETRY_MS;
  #timer = 0;
  #heardAt = 0;
  /** The server's clock less ours, in seconds, at its recent best. @type {{lead: number, at: number} | null} */
  #clock = null;

  /** @param {Listener} listener @param {AbortSignal} signal */
  constructor(listener, signal) {
    this.#listener = listener;
    document.addEventListener("visibilitychange", () => this.restart(), { signal });
    signal.addEventListener("abort", () => this.#hangUp());
  }

  restart() {
    this.#hangUp();
    this.#listener.onDown("connecting", document.hidden ? "The mirror rests while this tab is hidden." : "");
    if (!document.hidden) this.#open();
  }

  /** Nothing is kept for later: input that cannot leave now must never leave. @param {object} message */
  send(message) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(JSON.stringify(message));
    return true;
  }

  /** A moment of `performance.now()` by the server's clock, erring early. @param {number} moment */
  serverTime(moment) {
    return moment / 1000 + (this.#clock?.lead ?? 0);
  }

  #open() {
    const socket = new WebSocket(this.#listener.address());
    this.#socket = socket;
    this.#clock = null;
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => this.#receive(socket, data);
    socket.onclose = ({ code }) => (code === CLOSED_FOR_GOOD ? this.#hangUp() : this.#retry());
    this.#heardAt = performance.now();
    this.#watchForSilence();
  }

  #watchForSilence() {
    const leftMs = this.#heardAt + SILENCE_MS - performance.now();
    if (leftMs > 0) this.#timer = setTimeout(() => this.#watchForSilence(), leftMs);
    else this.#retry();
  }

  #retry() {
    this.#hangUp();
    this.#timer = setTimeout(() => this.#open(), this.#retryMs);
    this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
    this.#listener.onDown("reconnecting", LOST);
  }

  #hangUp() {
    clearTimeout(this.#timer);
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
  }

  /** @param {WebSocket} socket @param {string | ArrayBuffer} data */
  #receive(socket, data) {
    this.#retryMs = FIRST_RETRY_MS;
    if (typeof data === "string") {
      const message = JSON.parse(data);
      this.#setClock(message.now);
      this.#listener.onMessage(message);
      return;
    }
    let offset = 4 + new DataView(data).getUint32(0);
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, offset - 4)));
    this.#setClock(header.now);
    this.#listener.onBatch({
      codec: header.codec,
      startsWithKey: header.starts_with_key,
      geometry: header.geometry,
      frames: header.sizes.map((/** @type {number} */ size) => new Uint8Array(data, (offset += size) - size, size)),
      acknowledge: () => void (socket === this.#socket && this.send({ type: "ack", number: header.number })),
    });
  }

  /** A message that waited makes the server's clock look slow, so the quickest recent one counts. @param {number} now */
  #setClock(now) {
    const at = (this.#heardAt = performance.now());
    const lead = now - at / 1000;
    if (!this.#clock || lead > this.#clock.lead || at - this.#clock.at > SILENCE_MS) this.#clock = { lead, at };
  }
}
