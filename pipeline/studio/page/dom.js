// Making elements. Children that are strings become text, never markup.

/** `h("button.primary", { onclick }, "Save")`. Children may be nested, and falsy ones are left out. */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  fill(element, ...children);
  return Object.assign(element, properties);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

const ICONS = {
  play: "M8 5l11 7-11 7z",
  pause: "M8 5v14M16 5v14",
  stop: "M7 7h10v10H7z",
  microphone: "M12 3a3 3 0 0 0-3 3v5a3 3 0 0 0 6 0V6a3 3 0 0 0-3-3zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  plus: "M12 5v14M5 12h14",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  download: "M12 4v12M7 11l5 5 5-5M4 16v4h16v-4",
  close: "M6 6l12 12M18 6L6 18",
};

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.ariaHidden = "true";
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function iconButton(name, label, onclick) {
  return h("button.quiet.square", { type: "button", ariaLabel: label, title: label, onclick }, icon(name));
}

export function field(label, control, hint) {
  return h("label.field", {}, h("span", {}, label), control, hint && h("small", {}, hint));
}

/** `choices` are pairs of a value and its name. */
export function menu(choices, properties) {
  return h("select", properties, choices.map(([value, name]) => h("option", { value }, name)));
}

/** A key that works anywhere on a screen, except where the focused control needs it. */
export function onKey(key, signal, action) {
  const taken = key === " "
    ? "a, button, summary, input:not([type=range])"
    : "input:not([type=range], [type=radio], [type=checkbox])";
  document.addEventListener("keydown", (event) => {
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    if (event.key.toLowerCase() !== key || !isPlain) return;
    if (event.target.closest(`${taken}, textarea, select, dialog`)) return;
    event.preventDefault();
    action();
  }, { signal });
}

export function clock(seconds) {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function fileName(path) {
  return path.slice(path.indexOf("/") + 1);
}

export function address(project, tab) {
  return `#/voice/${encodeURIComponent(project.toWellFormed())}/${tab}`;
}
