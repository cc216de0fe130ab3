/** From batches of encoded frames to pictures. */

/** @typedef {import("./connection.js").Batch} Batch */
/** @typedef {import("./connection.js").Geometry} Geometry */
/** @typedef {(picture: CanvasImageSource, width: number, height: number, geometry: Geometry) => void} Paint */

export async function canDecodeH264() {
  if (typeof VideoDecoder === "undefined") return false;
  const { supported } = await VideoDecoder.isConfigSupported({ codec: "avc1.42e01f" });
  return Boolean(supported);
}

export class JpegDecoder {
  #paint;
  #isClosed = false;
  #previous = Promise.resolve();

  /** @param {Paint} paint */
  constructor(paint) {
    this.#paint = paint;
  }

  /** @param {Batch} batch */
  decode({ frames, geometry, acknowledge }) {
    const decoding = createImageBitmap(new Blob(frames.slice(-1), { type: "image/jpeg" })).catch(() => null);
    // Two may be decoded at once, and the older must not be painted last.
    this.#previous = this.#previous.then(async () => {
      const bitmap = await decoding;
      acknowledge();
      if (bitmap && !this.#isClosed) this.#paint(bitmap, bitmap.width, bitmap.height, geometry);
      bitmap?.close();
    });
  }

  close() {
    this.#isClosed = true;
  }
}

export class H264Decoder {
  #decoder;
  #setting = "";
  #timestamp = 0;
  /** The frames to paint, by timestamp. @type {Map<number, Geometry>} */
  #wanted = new Map();
  /** @type {{timestamp: number, acknowledge: () => void}[]} */
  #unacknowledged = [];
  #onFailure;

  /** @param {Paint} paint @param {() => void} onFailure */
  constructor(paint, onFailure) {
    this.#onFailure = onFailure;
    this.#decoder = new VideoDecoder({
      output: (frame) => {
        const geometry = this.#wanted.get(frame.timestamp);
        this.#wanted.delete(frame.timestamp);
        if (geometry) paint(frame, frame.displayWidth, frame.displayHeight, geometry);
        frame.close();
      },
      error: onFailure,
    });
    // Not on output: a decoder that holds frames back would wait for more, and the server for it.
    this.#decoder.addEventListener("dequeue", () => {
      const taken = this.#timestamp - this.#decoder.decodeQueueSize;
      while (this.#unacknowledged[0]?.timestamp <= taken) this.#unacknowledged.shift()?.acknowledge();
    });
  }

  /** @param {Batch} batch */
  decode({ codec, startsWithKey, geometry, frames, acknowledge }) {
    try {
      const setting = `${codec} ${geometry}`;
      if (setting !== this.#setting) {
        // Hardware decoders may hold several frames back, and the last frame of a still screen would never show.
        this.#decoder.configure({ codec, optimizeForLatency: true, hardwareAcceleration: "prefer-software" });
        this.#setting = setting;
      }
      frames.forEach((data, index) => {
        const type = startsWithKey && index === 0 ? "key" : "delta";
        this.#decoder.decode(new EncodedVideoChunk({ type, data, timestamp: ++this.#timestamp }));
      });
      this.#wanted.set(this.#timestamp, geometry);
      this.#unacknowledged.push({ timestamp: this.#timestamp, acknowledge });
    } catch {
      this.#onFailure();
    }
  }

  close() {
    if (this.#decoder.state !== "closed") this.#decoder.close();
  }
}
