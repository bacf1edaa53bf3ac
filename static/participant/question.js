// One question: paint the pair, and time the choice from that moment.

import { typicalShape } from "./pictures.js";
import { config, element, show, text } from "./screens.js";

const SIDES = ["left", "right"];
const KEYS = { ArrowLeft: "left", ArrowRight: "right" };
const LONG_LABEL = 60;
const WORD = /[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}]+/gu;

const pair = element("pair");
const nextFrame = () => new Promise(requestAnimationFrame);

/** The width of the labels' longest word, in em. Japanese needs none: it may break anywhere. */
function longestWord(labels) {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `600 100px ${getComputedStyle(pair).fontFamily}`;
  const words = new Set(labels.join(" ").match(WORD));
  return [...words].reduce((most, word) => Math.max(most, ruler.measureText(word).width / 100), 0);
}

/** Choose one layout for the whole study, so that it never differs between the two options. */
export function prepareLayout(pictures) {
  const labels = Object.values(config.items)
    .filter(({ picture }) => config.captions || !picture)
    .map(({ label }) => label);
  const wordy = labels.some((label) => label.length > LONG_LABEL);
  pair.classList.toggle("wordy", wordy);
  pair.style.setProperty("--longest-word", wordy ? 0 : longestWord(labels));
  pair.classList.toggle("pictured", pictures.size > 0);
  pair.style.setProperty("--shape", typicalShape(pictures));
  pair.style.setProperty("--scale", config.emphasis.scale);
}

function span(className, textContent) {
  return Object.assign(document.createElement("span"), { className, textContent, dir: "auto" });
}

// Every question gets new buttons, so no focus, and no press begun earlier, carries over to it.
function option(trial, side, picture) {
  const { label } = config.items[trial[side]];
  const emphasized = trial.emphasized === trial[side];
  const badge = emphasized && config.emphasis.label;
  const button = document.createElement("button");
  button.className = emphasized ? "option emphasized" : "option";
  button.disabled = true;
  button.dataset.side = side;
  button.setAttribute("aria-label", `${text[side]}: ${badge ? `${badge}, ` : ""}${label}`);
  if (badge) button.append(span("badge", badge));
  if (picture) button.append(picture);
  if (config.captions || !picture) button.append(span("caption", label));
  return button;
}

async function paint(trial, total, pictures) {
  const images = SIDES.map((side) => pictures.get(trial[side]));
  // Both are decoded first, so that neither appears before the other. A browser that is short of
  // memory may refuse; it then decodes them as it paints.
  await Promise.allSettled(images.map((image) => image?.decode()));
  await nextFrame();
  const buttons = SIDES.map((side, index) => option(trial, side, images[index]));
  pair.replaceChildren(...buttons);
  pair.classList.remove("answered");
  pair.classList.toggle("uneven", Boolean(trial.emphasized) && config.emphasis.scale > 1);
  element("prompt").textContent = trial.instructed
    ? text[`check_${trial.instructed}`]
    : element("prompt").dataset.question;
  element("counter").textContent = text.counter
    .replace("{number}", trial.trial)
    .replace("{total}", total);
  element("progress").value = (trial.trial - 1) / total;
  show("question");
  return buttons;
}

/** Resolves to the answer, or to null if `listening` is aborted first. */
export async function ask(trial, total, pictures, listening) {
  const buttons = await paint(trial, total, pictures);
  await nextFrame(); // which begins once the frame with the pair has been painted
  const shownAt = performance.now();
  const { signal } = listening;
  if (signal.aborted) return null;

  return new Promise((resolve) => {
    let pointer = "mouse";
    let lostFocus = !document.hasFocus();
    const listen = (target, type, handler) => target.addEventListener(type, handler, { signal });

    function choose(side, device, event) {
      if (event.timeStamp < shownAt) return; // made before the pair could be seen
      buttons[SIDES.indexOf(side)].classList.add("chosen");
      resolve({
        trial: trial.trial,
        side,
        response_ms: Math.round((event.timeStamp - shownAt) * 10) / 10,
        input_device: device,
        lost_focus: lostFocus,
      });
      listening.abort();
    }

    signal.addEventListener("abort", () => {
      for (const button of buttons) button.disabled = true;
      pair.classList.add("answered");
      resolve(null);
    });
    listen(window, "blur", () => (lostFocus = true));
    listen(document, "visibilitychange", () => (lostFocus = true));
    // Safari calls every click a mouse click, but reports the press before it correctly.
    listen(pair, "pointerdown", (event) => {
      if (["mouse", "touch", "pen"].includes(event.pointerType)) pointer = event.pointerType;
    });
    listen(window, "keydown", (event) => {
      const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
      if (event.key in KEYS && !event.repeat && !modified) choose(KEYS[event.key], "keyboard", event);
    });
    for (const button of buttons) {
      listen(button, "click", (event) => {
        choose(button.dataset.side, event.detail ? pointer : "keyboard", event);
      });
      button.disabled = false;
    }
  });
}
