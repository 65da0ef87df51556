// Plays one of several versions of a sound, and changes between them without stopping.

const FADE_S = 0.008;
let output;

export class Player {
  #buffer;
  #playing;
  #share = 0; // of the way through, which suits a version of another length too
  #onChange;

  constructor(signal, onChange) {
    this.#onChange = onChange;
    signal.addEventListener("abort", () => this.pause());
  }

  get isPlaying() {
    return Boolean(this.#playing);
  }

  get share() {
    if (!this.#playing) return this.#share;
    return Math.min((output.currentTime - this.#playing.zeroS) / this.#playing.source.buffer.duration, 1);
  }

  /** Go on from the same place in another version. */
  use(buffer) {
    this.#buffer = buffer;
    this.seek(this.share);
  }

  seek(share) {
    const wasPlaying = this.isPlaying;
    this.#silence();
    this.#share = Math.min(Math.max(share, 0), 1);
    if (wasPlaying) this.play();
    this.#onChange();
  }

  play() {
    if (!this.#buffer || this.#playing) return;
    output ??= new AudioContext();
    output.resume();
    const source = new AudioBufferSourceNode(output, { buffer: this.#buffer });
    const [fader, fromS] = [new GainNode(output, { gain: 0 }), this.#share * this.#buffer.duration];
    source.connect(fader).connect(output.destination);
    fader.gain.setTargetAtTime(1, output.currentTime, FADE_S);
    source.start(0, fromS);
    source.onended = () => this.#playing?.source === source && this.rewind();
    this.#playing = { source, fader, zeroS: output.currentTime - fromS };
    this.#onChange();
  }

  pause() {
    this.#silence();
    this.#onChange();
  }

  rewind() {
    this.#silence();
    this.seek(0);
  }

  #silence() {
    if (!this.#playing) return;
    this.#share = this.share;
    this.#playing.fader.gain.setTargetAtTime(0, output.currentTime, FADE_S);
    this.#playing.source.stop(output.currentTime + 8 * FADE_S);
    this.#playing = undefined;
  }
}
