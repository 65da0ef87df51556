// One take, sent to the server's disk as it is spoken.

import { socketAddress } from "../server.js";

const SAMPLE_BYTES = 3;
const FULL_SCALE = 2 ** 23;

export class Take {
  #socket = new WebSocket(socketAddress("take"));
  #unsent = [];
  #blocks = []; // kept until the server has all of them
  #rateHz;
  seconds = 0;

  /** `saved` gives the take's path, or null if it was empty. It fails if the take is cut off. */
  constructor(folder, rateHz, text) {
    this.#rateHz = rateHz;
    this.#send(JSON.stringify({ folder, rate_hz: rateHz, text }));
    this.#socket.onopen = () => this.#unsent.splice(0).forEach((each) => this.#send(each));
    this.saved = new Promise((resolve, reject) => {
      this.#socket.onclose = () => reject(new Error("The studio stopped during this take."));
      this.#socket.onmessage = ({ data }) => {
        const { path, failure } = JSON.parse(data);
        if (failure) reject(new Error(failure));
        else resolve(path);
      };
    });
  }

  add(samples) {
    const bytes = new Uint8Array(SAMPLE_BYTES * samples.length);
    samples.forEach((sample, index) => {
      const value = Math.max(Math.min(Math.round(sample * FULL_SCALE), FULL_SCALE - 1), -FULL_SCALE);
      bytes.set([value, value >> 8, value >> 16], SAMPLE_BYTES * index);
    });
    this.#blocks.push(bytes);
    this.seconds += samples.length / this.#rateHz;
    this.#send(bytes);
  }

  end() {
    this.#send("end");
  }

  /** For when the server has gone. */
  asWav() {
    const sound = new Blob(this.#blocks);
    const format = [16, 1 | (1 << 16), this.#rateHz, SAMPLE_BYTES * this.#rateHz, SAMPLE_BYTES | (24 << 16)];
    const header = ["RIFF", Uint32Array.of(36 + sound.size), "WAVEfmt ", Uint32Array.from(format)];
    return new Blob([...header, "data", Uint32Array.of(sound.size), sound], { type: "audio/wav" });
  }

  #send(message) {
    if (this.#socket.readyState === WebSocket.CONNECTING) this.#unsent.push(message);
    else if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
  }
}
