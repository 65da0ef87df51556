// In the audio thread: hands the microphone's samples to the page, twenty times a second.

const QUANTUM = 128;
const BLOCK = QUANTUM * Math.round(0.05 * sampleRate / QUANTUM);

registerProcessor("capture", class extends AudioWorkletProcessor {
  #block = new Float32Array(BLOCK);
  #filled = 0;

  process([[samples = new Float32Array(QUANTUM)]]) {
    this.#block.set(samples, this.#filled);
    this.#filled = (this.#filled + QUANTUM) % BLOCK;
    if (!this.#filled) this.port.postMessage(this.#block);
    return true;
  }
});
