"use strict";
// <speech-viewer>: a spectrogram over tiers of labels, any of which can be heard.
// Give `show` what pipeline.reports.viewer.utterance_view returns. It needs viewer.css.
// It fires `play`, and a bubbling `choose` that tells which label was picked.
(() => {
  const RATE_HZ = 16000;
  // A wide-band picture, as phoneticians read it: formants show, harmonics do not.
  const WINDOW = 128;
  const FFT_SIZE = 256;
  const BINS = FFT_SIZE / 2;
  const RANGE_DB = 55;
  const EMPHASIS = 0.95;
  const PEAK = 0.8;
  const READABLE_PX_PER_S = 240;
  const MOST_PX_PER_S = 4000;
  const ZOOM_STEP = 1.6;
  const TICKS_S = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30];
  const TICK_PX = 70;

  const turn = (share) => 2 * Math.PI * share;
  const BLACKMAN = Float32Array.from({ length: WINDOW }, (_, n) =>
    0.42 - 0.5 * Math.cos(turn(n / WINDOW)) + 0.08 * Math.cos(turn((2 * n) / WINDOW)));
  const COSINES = Float32Array.from({ length: BINS }, (_, k) => Math.cos(turn(k / FFT_SIZE)));
  const SINES = Float32Array.from({ length: BINS }, (_, k) => -Math.sin(turn(k / FFT_SIZE)));
  const BIT_REVERSED = Uint16Array.from({ length: WINDOW }, (_, n) =>
    parseInt([...n.toString(2).padStart(Math.log2(FFT_SIZE), "0")].reverse().join(""), 2));

  /** The power in each bin around one sample, by a radix-2 FFT. */
  function spectrum(samples, centre) {
    const real = new Float32Array(FFT_SIZE);
    const imaginary = new Float32Array(FFT_SIZE);
    for (let n = 0, at = centre - WINDOW / 2; n < WINDOW; n++, at++) {
      if (at < 1 || at >= samples.length) continue;
      real[BIT_REVERSED[n]] = BLACKMAN[n] * (samples[at] - EMPHASIS * samples[at - 1]);
    }
    for (let half = 1; half < FFT_SIZE; half *= 2) {
      for (let k = 0; k < half; k++) {
        const cosine = COSINES[(k * BINS) / half];
        const sine = SINES[(k * BINS) / half];
        for (let a = k, b = k + half; b < FFT_SIZE; a += 2 * half, b += 2 * half) {
          const x = real[b] * cosine - imaginary[b] * sine;
          const y = real[b] * sine + imaginary[b] * cosine;
          real[b] = real[a] - x;
          imaginary[b] = imaginary[a] - y;
          real[a] += x;
          imaginary[a] += y;
        }
      }
    }
    for (let k = 0; k < BINS; k++) real[k] = real[k] ** 2 + imaginary[k] ** 2;
    return real.subarray(0, BINS);
  }

  /** So that quiet recordings can be heard. */
  function bringToLevel(samples) {
    const peak = samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 1e-4);
    for (let n = 0; n < samples.length; n++) samples[n] *= PEAK / peak;
  }

  function greatestPower(samples) {
    let greatest = 1e-8;
    for (let at = 0; at < samples.length; at += WINDOW) {
      greatest = Math.max(greatest, ...spectrum(samples, at));
    }
    return greatest;
  }

  /** White, as opaque as the sound is loud; the style sheet blends it with either background. */
  function spectrogram(samples, greatest, fromS, pxPerS, width) {
    const image = new ImageData(width, BINS);
    image.data.fill(255);
    for (let x = 0; x < width; x++) {
      const powers = spectrum(samples, Math.round((fromS + (x + 0.5) / pxPerS) * RATE_HZ));
      for (let k = 0; k < BINS; k++) {
        const loudness = 1 + (10 * Math.log10(powers[k] / greatest)) / RANGE_DB;
        image.data[4 * ((BINS - 1 - k) * width + x) + 3] = 255 * loudness;
      }
    }
    return image;
  }

  function make(tag, className, ...children) {
    const element = Object.assign(document.createElement(tag), { className });
    element.append(...children);
    return element;
  }

  function place(element, fromS, toS = fromS) {
    element.style.setProperty("--from", fromS);
    element.style.setProperty("--to", toS);
    return element;
  }

  function certainty(scores, k) {
    if (scores.posterior[k] >= 0.5) return "sure";
    return scores.posterior_high[k] >= 0.01 ? "doubtful" : "unlikely";
  }

  function describeScores(scores, k) {
    const percent = (name) => Math.round(100 * scores[name][k]);
    const range = `${percent("posterior_low")} to ${percent("posterior_high")}%`;
    return [
      `${percent("posterior")}% likely (${range})`,
      `fit ${scores.fit[k].toFixed(1)}`,
      `length z ${scores.duration_z[k].toFixed(1)}`,
    ];
  }

  /** A label that is wider than its cell takes whichever of three lanes is free, or else hides. */
  function arrangeLabels(cells, pxPerS) {
    const takenUntil = { above: -Infinity, below: -Infinity, middle: -Infinity };
    for (const { element, fromS, toS, labelPx } of cells) {
      const left = ((fromS + toS) * pxPerS - labelPx) / 2;
      const fits = labelPx <= (toS - fromS) * pxPerS;
      const lanes = fits ? ["middle", "above", "below"] : ["above", "below", "middle"];
      const lane = lanes.find((each) => takenUntil[each] <= left) ?? "none";
      if (lane !== "none") takenUntil[lane] = left + labelPx;
      element.dataset.lane = lane;
    }
  }

  const LAYOUT = `
    <div class="tools">
      <button type="button" class="play">Play</button>
      <span class="clock"></span>
      <button type="button" class="out" aria-label="Zoom out">−</button>
      <button type="button" class="in" aria-label="Zoom in">+</button>
      <button type="button" class="fit">Fit</button>
    </div>
    <div class="body">
      <div class="axis" aria-hidden="true">
        <div class="hertz"><span>8 kHz</span><span>4</span><span>0</span></div>
        <div class="names"></div>
      </div>
      <div class="strip" tabindex="0" role="listbox" aria-label="Spectrogram and labels">
        <div class="track">
          <canvas height="${BINS}"></canvas>
          <div class="faults"></div><div class="tiers"></div>
          <div class="ruler" aria-hidden="true"></div>
          <div class="playhead" hidden></div>
        </div>
      </div>
    </div>
    <p class="readout"></p>`;
  const HINT = "Click a label to hear it and see its scores. " +
    "Keys: arrows move, Enter plays a label, Space plays on or stops, + and − zoom.";

  // Web Audio starts and stops on the sample; an <audio> element would overshoot a short phone.
  let output;
  let cellsMade = 0;

  class SpeechViewer extends HTMLElement {
    #view;
    #sound;
    #greatest;
    #tiers = [];
    #chosen;
    #playing;
    #pxPerS = READABLE_PX_PER_S;
    #wanted;

    connectedCallback() {
      if (this.firstChild) return;
      this.innerHTML = LAYOUT;
      const strip = this.#part("strip");
      this.#part("play").onclick = () => (this.#playing ? this.stop() : this.play());
      this.#part("in").onclick = () => this.#zoom(ZOOM_STEP);
      this.#part("out").onclick = () => this.#zoom(1 / ZOOM_STEP);
      this.#part("fit").onclick = () => this.#zoom(0);
      strip.onscroll = () => this.#paint();
      strip.onkeydown = (event) => this.#press(event);
      this.querySelector("canvas").onclick = ({ offsetX }) =>
        this.play((strip.scrollLeft + offsetX) / this.#pxPerS);
      new ResizeObserver(() => this.#zoom(1)).observe(this);
    }

    disconnectedCallback() {
      this.stop();
    }

    /** Resolves once the view is drawn, unless another was asked for meanwhile. */
    async show(view) {
      this.#wanted = view;
      const bytes = Uint8Array.from(atob(view.flac), (letter) => letter.charCodeAt(0));
      const sound = await new OfflineAudioContext(1, 1, RATE_HZ).decodeAudioData(bytes.buffer);
      if (this.#wanted !== view) return;
      this.stop();
      bringToLevel(sound.getChannelData(0));
      [this.#view, this.#sound] = [view, sound];
      this.#greatest = greatestPower(sound.getChannelData(0));
      this.#build(view);
      this.#choose(undefined);
      this.#pxPerS = READABLE_PX_PER_S;
      this.#zoom(1);
      this.reveal(view.faults[0]?.start_s ?? 0);
    }

    /** Times count from the start of the view, here and in `play`. */
    reveal(timeS) {
      const strip = this.#part("strip");
      strip.scrollLeft = timeS * this.#pxPerS - strip.clientWidth / 4;
      this.#paint();
    }

    play(fromS = 0, toS = this.#view?.duration_s) {
      if (!this.#sound) return;
      this.stop();
      this.dispatchEvent(new Event("play"));
      output ??= new AudioContext({ sampleRate: RATE_HZ });
      const source = new AudioBufferSourceNode(output, { buffer: this.#sound });
      source.connect(output.destination);
      source.onended = () => this.#playing?.source === source && this.stop();
      source.start(0, fromS, Math.max(toS - fromS, 0));
      this.#playing = { source, fromS, toS, began: output.currentTime };
      this.#showPlaying(true);
      if (!this.#isVisible(fromS)) this.reveal(fromS);
      this.#follow(this.#playing, fromS);
    }

    stop() {
      if (!this.#playing) return;
      this.#playing.source.stop();
      this.#playing = undefined;
      this.#showPlaying(false);
    }

    #part(name) {
      return this.querySelector(`.${name}`);
    }

    #build(view) {
      this.#tiers = view.tiers.map((tier) => tier.labels.map((_, k) => this.#cell(tier, k)));
      const rows = view.tiers.map(({ name }, k) => {
        const row = make("div", `tier ${name}`, ...this.#tiers[k].map((cell) => cell.element));
        return Object.assign(row, { role: "group", ariaLabel: name });
      });
      const faults = view.faults.map((each) => place(make("div", ""), each.start_s, each.end_s));
      this.#part("tiers").replaceChildren(...rows);
      this.#part("names").replaceChildren(...view.tiers.map(({ name }) => make("div", "", name)));
      this.#part("faults").replaceChildren(...faults);
      this.#part("track").style.setProperty("--seconds", view.duration_s);
      this.#showPlaying(false);
    }

    #cell({ name: tier, edges_s: edges, labels, scores }, k) {
      const [fromS, toS, label] = [edges[k], edges[k + 1], labels[k]];
      const element = place(make("div", "cell", make("span", "", label)), fromS, toS);
      const facts = [
        `${Math.round(1000 * (toS - fromS))} ms from ${this.#clock(fromS, 3)}`,
        ...(scores && label ? describeScores(scores, k) : []),
        ...(scores?.excluded[k] ? [`kept out of training: ${scores.excluded[k]}`] : []),
      ].join(" · ");
      if (label) element.classList.add(scores ? certainty(scores, k) : "labelled");
      element.classList.toggle("excluded", Boolean(scores?.excluded[k]));
      const cell = { element, tier, label, fromS, toS, name: label || "pause", facts };
      const title = `${cell.name}: ${facts}`;
      Object.assign(element, { id: `speech-cell-${cellsMade++}`, role: "option", title });
      element.ariaLabel = title;
      element.onclick = () => {
        this.#choose(cell);
        this.play(fromS, toS);
      };
      return cell;
    }

    #clock(timeS, digits) {
      return `${(this.#view.start_s + timeS).toFixed(digits)} s`;
    }

    #choose(cell) {
      this.#chosen?.element.removeAttribute("aria-selected");
      this.#chosen = cell;
      cell?.element.setAttribute("aria-selected", "true");
      this.#part("strip").setAttribute("aria-activedescendant", cell?.element.id ?? "");
      const hint = this.#tiers.length ? HINT : "Click the spectrogram to play from there.";
      const readout = cell ? [make("b", "", cell.name), ` ${cell.facts}`] : [hint];
      this.#part("readout").replaceChildren(...readout);
      if (!cell) return;
      if (!this.#isVisible(cell.fromS, cell.toS)) this.reveal(cell.fromS);
      const detail = { tier: cell.tier, label: cell.label, fromS: cell.fromS, toS: cell.toS };
      this.dispatchEvent(new CustomEvent("choose", { bubbles: true, detail }));
    }

    #isVisible(fromS, toS = fromS) {
      const { scrollLeft, clientWidth } = this.#part("strip");
      return toS * this.#pxPerS >= scrollLeft && fromS * this.#pxPerS <= scrollLeft + clientWidth;
    }

    #press(event) {
      const chosen = this.#chosen;
      const level = Math.max(this.#tiers.findIndex((cells) => cells.includes(chosen)), 0);
      const cells = this.#tiers[level] ?? [];
      const at = (tier, timeS) => tier?.find((cell) => cell.toS > timeS);
      const middleS = chosen ? (chosen.fromS + chosen.toS) / 2 : 0;
      const first = at(cells, this.#part("strip").scrollLeft / this.#pxPerS);
      const move = (cell) => this.#choose(chosen ? cell ?? chosen : first);
      const action = {
        ArrowLeft: () => move(cells[cells.indexOf(chosen) - 1]),
        ArrowRight: () => move(cells[cells.indexOf(chosen) + 1]),
        ArrowUp: () => move(at(this.#tiers[level - 1], middleS)),
        ArrowDown: () => move(at(this.#tiers[level + 1], middleS)),
        Home: () => this.#choose(cells[0]),
        End: () => this.#choose(cells.at(-1)),
        Enter: () => this.play(chosen?.fromS, chosen?.toS),
        " ": () => (this.#playing ? this.stop() : this.play(chosen?.fromS)),
        Escape: () => this.stop(),
        "+": () => this.#zoom(ZOOM_STEP),
        "=": () => this.#zoom(ZOOM_STEP),
        "-": () => this.#zoom(1 / ZOOM_STEP),
      }[event.key];
      const scrolls = !cells.length && /^(Arrow|Home|End)/.test(event.key);
      if (!action || scrolls || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    }

    /** About the chosen label, or the middle. It never shrinks further than shows the whole. */
    #zoom(factor) {
      const strip = this.#part("strip");
      if (!this.#view || !strip.clientWidth) return;
      const chosenS = this.#chosen && (this.#chosen.fromS + this.#chosen.toS) / 2;
      const middleS = (strip.scrollLeft + strip.clientWidth / 2) / this.#pxPerS;
      const anchorS = this.#isVisible(chosenS) ? chosenS : middleS;
      const anchorPx = anchorS * this.#pxPerS - strip.scrollLeft;
      const fitting = strip.clientWidth / this.#view.duration_s;
      this.#pxPerS = Math.min(Math.max(this.#pxPerS * factor, fitting), MOST_PX_PER_S);
      this.#part("track").style.setProperty("--second", `${this.#pxPerS}px`);
      strip.scrollLeft = anchorS * this.#pxPerS - anchorPx;
      for (const cell of this.#tiers.flat()) cell.labelPx ??= cell.element.firstChild.offsetWidth;
      for (const cells of this.#tiers) arrangeLabels(cells, this.#pxPerS);
      this.#paint();
    }

    /** Only what is in sight is computed, so length and zoom cost nothing. */
    #paint() {
      const { scrollLeft, clientWidth } = this.#part("strip");
      if (!this.#view || !clientWidth) return;
      const width = Math.min(clientWidth, Math.ceil(this.#view.duration_s * this.#pxPerS));
      const [samples, fromS] = [this.#sound.getChannelData(0), scrollLeft / this.#pxPerS];
      const canvas = Object.assign(this.querySelector("canvas"), { width });
      canvas.style.width = `${width}px`;
      const image = spectrogram(samples, this.#greatest, fromS, this.#pxPerS, width);
      canvas.getContext("2d").putImageData(image, 0, 0);
      this.#rule(fromS, fromS + width / this.#pxPerS);
    }

    #rule(fromS, toS) {
      const stepS = TICKS_S.find((each) => each * this.#pxPerS >= TICK_PX) ?? TICKS_S.at(-1);
      const digits = Math.max(-Math.floor(Math.log10(stepS)), 0);
      const ticks = [];
      const startS = this.#view.start_s;
      for (let k = Math.floor((startS + fromS) / stepS); k * stepS < startS + toS; k++) {
        const timeS = k * stepS - startS;
        if (timeS >= 0) ticks.push(place(make("span", "", this.#clock(timeS, digits)), timeS));
      }
      this.#part("ruler").replaceChildren(...ticks);
    }

    #showPlaying(isPlaying) {
      this.toggleAttribute("playing", isPlaying);
      this.#part("play").textContent = isPlaying ? "Stop" : "Play";
      this.#part("playhead").hidden = !isPlaying;
      const endS = this.#view.duration_s;
      this.#part("clock").textContent = `${this.#view.start_s.toFixed(2)} to ${this.#clock(endS, 2)}`;
    }

    /** The picture turns with the playhead, unless the user has scrolled away from it. */
    #follow(playing, earlierS) {
      if (this.#playing !== playing) return;
      const timeS = Math.min(playing.fromS + output.currentTime - playing.began, playing.toS);
      place(this.#part("playhead"), timeS);
      this.#part("clock").textContent = this.#clock(timeS, 2);
      if (this.#isVisible(earlierS) && !this.#isVisible(timeS)) this.reveal(timeS);
      requestAnimationFrame(() => this.#follow(playing, timeS));
    }
  }

  customElements.define("speech-viewer", SpeechViewer);

  // One thing sounds at a time, be it a viewer or an <audio> element with controls.
  document.addEventListener("play", ({ target }) => {
    for (const other of document.querySelectorAll("speech-viewer, audio[controls]")) {
      if (other === target) continue;
      if (other instanceof SpeechViewer) other.stop();
      else other.pause();
    }
  }, true);
})();
