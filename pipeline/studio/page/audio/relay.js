// In the audio thread: sends the microphone away in blocks, and plays what comes back.
//
// The answer to the block that went in at sample n is played at sample n + lag. An answer that is
// late is dropped, so the delay cannot creep up, and the speaker's own voice never takes its place.

const QUANTUM = 128;
const SHORTEST_BLOCK = QUANTUM * Math.round(0.005 * sampleRate / QUANTUM);
const inSamples = (seconds) => QUANTUM * Math.floor(seconds * sampleRate / QUANTUM);
const SHORTEST_LAG = inSamples(0.049);
const LONGEST_LAG = inSamples(0.25);
const LAG_STEP = inSamples(0.02); // added at each dropout, and while answers keep coming late
const CALM = inSamples(10); // without a dropout, after which a step is taken back in a pause
const PAUSE_PEAK = 0.003;
const TELLING = inSamples(0.05);
const FADE = 1 / (0.003 * sampleRate);

registerProcessor("relay", class extends AudioWorkletProcessor {
  #line; // the port to the socket, once the converter is ready
  #unsent = []; // quanta
  #awaited = null; // where the one unanswered block began
  #answers = new Map(); // each quantum, by where it began
  #now = 0;
  #lag = SHORTEST_LAG;
  #isFlowing = false;
  #gain = 0;
  #last = 0;
  #calmSince = 0;
  #dropouts = 0;
  #peaks = [0, 0];

  constructor() {
    super();
    this.port.onmessage = ({ ports: [line] }) => {
      this.#line = line;
      line.onmessage = ({ data }) => this.#receive(new Float32Array(data));
    };
  }

  process([[heard = new Float32Array(QUANTUM)]], [[played]]) {
    if (!this.#line) return true;
    this.#hear(heard);
    this.#play(played);
    this.#peaks = [heard, played].map((samples, k) => Math.max(this.#peaks[k], peakOf(samples)));
    this.#now += QUANTUM;
    this.#send();
    if (this.#now % TELLING === 0) this.#tell();
    return true;
  }

  #hear(heard) {
    // A converter that is too slow must catch up, or every answer would come just too late.
    if (this.#unsent.length * QUANTUM > this.#lag) this.#unsent = [];
    this.#unsent.push(heard.slice());
  }

  // All that has gathered goes as one block, which costs the converter little more than a short one.
  #send() {
    const length = this.#unsent.length * QUANTUM;
    if (this.#awaited !== null || length < SHORTEST_BLOCK) return;
    const block = new Float32Array(length);
    this.#unsent.splice(0).forEach((quantum, k) => block.set(quantum, k * QUANTUM));
    this.#awaited = this.#now - length;
    this.#line.postMessage(block);
  }

  #receive(samples) {
    const isLate = this.#awaited < this.#now - this.#lag;
    if (isLate && this.#now - this.#calmSince > LONGEST_LAG) this.#changeLag(LAG_STEP);
    for (let at = 0; at < samples.length; at += QUANTUM) {
      this.#answers.set(this.#awaited + at, samples.subarray(at, at + QUANTUM));
    }
    this.#awaited = null;
    this.#send();
  }

  #play(played) {
    const due = this.#now - this.#lag;
    const samples = this.#answers.get(due);
    for (const start of this.#answers.keys()) {
      if (start > due) break;
      this.#answers.delete(start);
    }
    if (!samples && this.#isFlowing) {
      this.#dropouts += 1;
      this.#changeLag(LAG_STEP);
    }
    this.#isFlowing = Boolean(samples);
    for (let k = 0; k < QUANTUM; k++) {
      this.#gain = Math.min(Math.max(this.#gain + (samples ? FADE : -FADE), 0), 1);
      this.#last = samples ? samples[k] : this.#last;
      played[k] = this.#gain * this.#last;
    }
  }

  #changeLag(by) {
    this.#lag = Math.min(Math.max(this.#lag + by, SHORTEST_LAG), LONGEST_LAG);
    this.#calmSince = this.#now;
  }

  #tell() {
    const [input, output] = this.#peaks;
    if (this.#now - this.#calmSince > CALM && output < PAUSE_PEAK) this.#changeLag(-LAG_STEP);
    const seconds = this.#now / sampleRate;
    this.port.postMessage({ input, output, seconds, lagS: this.#lag / sampleRate, dropouts: this.#dropouts });
    this.#peaks = [0, 0];
  }
});

function peakOf(samples) {
  let peak = 0;
  for (const sample of samples) peak = Math.max(peak, Math.abs(sample));
  return peak;
}
