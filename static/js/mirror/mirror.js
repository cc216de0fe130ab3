/** A device's live screen, with input. docs/mirror.md lists its events. */

import { Connection } from "./connection.js";
import { canDecodeH264, H264Decoder, JpegDecoder } from "./decoders.js";
import { Gestures } from "./gestures.js";
import { listenToKeyboard } from "./keyboard.js";
import { listenToPointer, listenToWheel } from "./pointer.js";

/** @typedef {import("./connection.js").Geometry} Geometry */
/** @typedef {"connecting" | "live" | "offline" | "secure" | "reconnecting" | "error"} State */
/** @typedef {{state: State, path: "h264" | "jpeg" | "stills" | null, reason: string}} Status */

const NOT_LIVE = {
  code: "ERR_STALE_FRAME",
  message: "The input was dropped, because the mirror is not live.",
  remediation: "Try again when the picture is back.",
};

export class Mirror extends EventTarget {
  /** Exactly over the picture, in the display's pixels. */
  overlay = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  canvas = document.createElement("canvas");
  #stage = document.createElement("div");
  #picture = document.createElement("div");
  #context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
  #closing = new AbortController();
  #connection;
  #gestures;
  #decodesH264 = false;
  /** @type {JpegDecoder | H264Decoder | null} */
  #decoder = null;
  /** @type {"control" | "inspect"} */
  #mode = "control";
  /** What the page was last told. @type {Status | null} */
  #status = null;
  /** The server's word, which the page hears once there is a picture to go with it. @type {Status | null} */
  #awaitingPicture = null;
  /** @type {{width: number, height: number, rotation: number} | null} */
  #shown = null;

  /** @param {HTMLElement} container @param {{deviceId: number | string, sessionId?: string | null}} target */
  constructor(container, { deviceId, sessionId }) {
    super();
    const { signal } = this.#closing;
    this.#build(container);
    this.#connection = new Connection(
      {
        address: () => {
          const query = new URLSearchParams({ h264: this.#decodesH264 ? "1" : "0" });
          if (sessionId) query.set("session", sessionId);
          return `${location.origin.replace("http", "ws")}/devices/${deviceId}/mirror/?${query}`;
        },
        onMessage: (message) => this.#hear(message),
        onBatch: (batch) => this.#decode(batch),
        onDown: (state, reason) => {
          if (this.#gestures.open) this.#emit("refused", NOT_LIVE);
          this.#gestures.forget();
          this.#setStatus({ state, path: null, reason });
        },
      },
      signal,
    );
    this.#gestures = new Gestures(this.#connection, () => this.#emit("refused", NOT_LIVE));
    /** @type {import("./pointer.js").Surface} */
    const surface = {
      canvas: this.canvas,
      gestures: this.#gestures,
      shown: () => this.#shown,
      controls: () => this.#mode === "control",
      mayAim: () => this.#mayAim(),
      emit: (name, detail) => this.#emit(name, detail),
      signal,
    };
    for (const listen of [listenToPointer, listenToWheel, listenToKeyboard]) listen(surface);
    canDecodeH264().then((can) => {
      this.#decodesH264 = can;
      if (!signal.aborted) this.#connection.restart();
    });
  }

  get mode() {
    return this.#mode;
  }

  set mode(mode) {
    if (mode !== this.#mode) this.#gestures.interrupt();
    this.#mode = mode;
  }

  /** @param {"back" | "home" | "recents"} key */
  press(key) {
    this.#gestures.send("key", { key }, performance.now());
  }

  rotate() {
    this.#gestures.send("rotate", {}, performance.now());
  }

  close() {
    this.#gestures.interrupt();
    this.#closing.abort();
    this.#dropDecoder();
    this.#stage.remove();
  }

  /** @param {HTMLElement} container */
  #build(container) {
    this.#stage.className = "mirror-stage";
    this.#picture.className = "mirror-picture";
    this.canvas.tabIndex = 0;
    this.canvas.role = "application";
    this.canvas.ariaLabel = "The device's screen. Keys go to the device; Tab or Escape leaves.";
    this.overlay.ariaHidden = "true";
    this.overlay.setAttribute("preserveAspectRatio", "none");
    this.#picture.append(this.canvas, this.overlay);
    this.#stage.append(this.#picture);
    container.append(this.#stage);
  }

  /** @param {any} message */
  #hear({ type, state, path, reason, geometry, code, message, remediation }) {
    if (type === "refused") {
      this.#emit("refused", { code, message, remediation });
    } else if (state === "live" && (this.#status?.state !== "live" || this.#status.path !== path)) {
      this.#awaitingPicture = { state, path, reason };
    } else {
      if (state === "secure") this.#blank(geometry);
      this.#setStatus({ state, path, reason });
    }
  }

  /** @param {import("./connection.js").Batch} batch */
  #decode(batch) {
    const isJpeg = batch.codec === "jpeg";
    if (!(this.#decoder instanceof (isJpeg ? JpegDecoder : H264Decoder))) {
      this.#dropDecoder();
      const paint = this.#paint.bind(this);
      this.#decoder = isJpeg ? new JpegDecoder(paint) : new H264Decoder(paint, () => this.#giveUpH264());
    }
    this.#decoder?.decode(batch);
  }

  #giveUpH264() {
    this.#decodesH264 = false;
    this.#connection.restart();
  }

  #dropDecoder() {
    this.#decoder?.close();
    this.#decoder = null;
  }

  /** @param {CanvasImageSource} picture @param {number} width @param {number} height @param {Geometry} geometry */
  #paint(picture, width, height, geometry) {
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.#context.drawImage(picture, 0, 0);
    this.#fit(geometry);
    if (this.#awaitingPicture) this.#setStatus(this.#awaitingPicture);
    this.#emit("frame", this.#shown);
  }

  /** @param {Geometry} geometry */
  #blank(geometry) {
    const turned = this.#fit(geometry);
    if (!turned && this.#status?.state === "secure") return;
    this.#context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    this.#emit("frame", this.#shown);
  }

  /** Says whether the display differs from the one that was shown. @param {Geometry} geometry */
  #fit([width, height, rotation]) {
    const shown = this.#shown;
    if (shown?.width === width && shown.height === height && shown.rotation === rotation) return false;
    this.#shown = Object.freeze({ width, height, rotation });
    this.#picture.style.setProperty("--mirror-ratio", String(width / height));
    this.overlay.setAttribute("viewBox", `0 0 ${width} ${height}`);
    return true;
  }

  /** @param {Status} status */
  #setStatus(status) {
    this.#awaitingPicture = null;
    if (status.state !== "live") this.#dropDecoder();
    if (JSON.stringify(status) === JSON.stringify(this.#status)) return;
    this.#status = status;
    this.#emit("status", status);
  }

  #mayAim() {
    const isCurrent = this.#status?.state === "live" || this.#status?.state === "secure";
    if (!isCurrent) this.#emit("refused", NOT_LIVE);
    return isCurrent;
  }

  /** @param {string} name @param {unknown} detail */
  #emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
