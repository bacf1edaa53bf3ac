// One question: paint the pair, and time the choice from that moment.

import { Refusal } from "./connection.js";
import { isAskingWho } from "./handover.js";
import { arrange, drawAtEqualArea } from "./layout.js";
import { card, isFramed, lookOf } from "./options.js";
import { config, create, element, fill, show, text } from "./screens.js";
import { isClip, present, release } from "./stimuli.js";

const SIDES = ["left", "right"];
const LETTERS = ["A", "B"];
const PLACES = { side_by_side: ["left", "right"], stacked: ["top", "bottom"] };
// Players skip a little at either end, and nobody has to sit through a closing silence.
const PLAYED_SHARE = 0.9;

const pair = element("pair");
const nextFrame = () => new Promise(requestAnimationFrame);

/** Resolves once everything that a question shows is ready, so that none of it comes first. */
export async function prepare(question) {
  const [prompt, stimuli] = await Promise.all(
    [question.prompt, question.options].map((parts) => Promise.all(parts.map(present))),
  );
  const lettered = question.options.some((one) => one.medium === "text" || isClip(one));
  return { ...question, prompt, stimuli, lettered, looks: question.options.map(lookOf) };
}

function showProgress({ trial, kind }, plan) {
  const practice = kind === "practice";
  const alike = plan.filter((other) => (other.kind === "practice") === practice);
  const number = trial - alike[0].trial + 1;
  const phrase = practice ? text.practice_counter : text.counter;
  element("counter").textContent = fill(phrase, { number, total: alike.length });
  element("progress").value = (number - 1) / alike.length;
}

// Every question gets new buttons, so no focus, and no press begun earlier, carries over to it.
function paint({ prompt, options, stimuli, looks, lettered }) {
  const rows = Math.max(...looks.map(({ lines }) => lines.length));
  const cards = options.map(({ label }, index) => {
    const stimulus = stimuli[index];
    const letter = lettered && LETTERS[index];
    return card({ stimulus, framed: isFramed(stimulus), label, letter }, looks[index], rows);
  });
  const button = (textContent) => create("button", "button", { textContent });
  const choices = lettered ? LETTERS.map((letter) => button(fill(text.choose, { letter }))) : [];
  const [left, right] = lettered ? choices : cards;
  const tie = config.tie && button(config.tie);
  const confirm = config.confirms && create("button", "button primary", { textContent: text.confirm });
  const buttons = Object.entries({ left, right, tie }).filter(([, one]) => one);
  for (const [side, one] of buttons) one.dataset.side = side;

  if (stimuli.some(isFramed)) drawAtEqualArea(stimuli.filter(isFramed));
  element("context").replaceChildren(...prompt);
  pair.replaceChildren(...cards);
  pair.classList.toggle("lettered", lettered);
  pair.classList.toggle("uneven", looks[0].scale !== looks[1].scale);
  element("choices").replaceChildren(...[choices[0], tie, choices[1], confirm].filter(Boolean));
  element("question").classList.remove("answered");
  return { cards, buttons: Object.fromEntries(buttons), confirm };
}

/** Which keys choose which side. Where the page scrolls, the up and down keys are left to it. */
function keysFor(layout, lettered) {
  if (lettered) return { hint: text.keys_letters, a: "left", b: "right" };
  if (layout === "side_by_side") return { hint: text.keys, arrowleft: "left", arrowright: "right" };
  if (config.long_labels) return { hint: "" };
  return { hint: text.keys_stacked, arrowup: "left", arrowdown: "right" };
}

/** Lay the pair out, and word all that depends on where the options are. Returns the layout. */
function place({ instructed, options, looks, stimuli, lettered }, { cards }) {
  const word = (layout) => {
    const places = PLACES[layout];
    const check = instructed && text[`check_${places[SIDES.indexOf(instructed)]}`];
    element("prompt").textContent = check || element("prompt").dataset.question;
    const { hint } = keysFor(layout, lettered);
    element("keys").textContent = hint && config.confirms ? `${hint} ${text.keys_confirm}` : hint;
    cards.forEach((option, index) => {
      const { badges, lines } = looks[index];
      const name = [...badges, options[index].label, ...lines].filter(Boolean).join(", ");
      const where = lettered ? LETTERS[index] : text[places[index]];
      option.setAttribute("aria-label", name ? `${where}: ${name}` : where);
      if (lettered) option.setAttribute("role", "group");
      if (isClip(options[index])) stimuli[index].setAttribute("aria-label", where);
    });
  };
  word(config.layout);
  const layout = arrange();
  word(layout);
  return layout;
}

function wasPlayed({ played, duration }) {
  let seconds = 0;
  for (let part = 0; part < played.length; part++) seconds += played.end(part) - played.start(part);
  return seconds > 0 && seconds >= PLAYED_SHARE * duration;
}

/** Resolves to the answer to a prepared question, or to null if `listening` is aborted first. */
export async function ask(question, plan, listening) {
  const { signal } = listening;
  await nextFrame();
  if (signal.aborted) return null;
  const view = paint(question);
  const { cards, buttons, confirm } = view;
  const clips = question.stimuli.filter((_, index) => isClip(question.options[index]));
  const players = [...element("question").querySelectorAll("audio, video")];
  let selected = SIDES[question.looks.findIndex(({ preselected }) => preselected)];
  let shownAt = null;

  function update() {
    const unplayed = clips.filter((clip) => !wasPlayed(clip));
    const open = shownAt !== null && !signal.aborted && !unplayed.length;
    for (const clip of clips) clip.closest(".option").classList.toggle("played", wasPlayed(clip));
    element("hint").classList.toggle("met", !unplayed.length);
    for (const [side, button] of Object.entries(buttons)) {
      button.disabled = !open;
      for (const part of [button, cards[SIDES.indexOf(side)]]) {
        part?.classList.toggle("chosen", side === selected);
      }
      if (confirm) button.setAttribute("aria-pressed", side === selected);
    }
    if (confirm) confirm.disabled = !open || !selected;
    return open;
  }

  element("hint").hidden = !clips.length;
  update();
  showProgress(question, plan);
  show("question");
  let layout = place(question, view);
  await nextFrame(); // which begins once the frame with the pair has been painted
  shownAt = performance.now();

  return new Promise((resolve, reject) => {
    let pointer = "mouse";
    let lostFocus = !document.hasFocus();
    const listen = (target, type, handler) => target.addEventListener(type, handler, { signal });
    const deviceOf = (click) => (click.detail ? pointer : "keyboard");

    function submit(device) {
      if (!update() || !selected) return;
      resolve({
        trial: question.trial,
        side: selected,
        response_ms: Math.round((performance.now() - shownAt) * 10) / 10,
        input_device: device,
        lost_focus: lostFocus,
        layout,
      });
      listening.abort();
    }

    function choose(side, device) {
      if (!update()) return;
      selected = side;
      if (confirm) update();
      else submit(device);
    }

    function finish() {
      update();
      players.forEach(release);
      element("question").classList.add("answered");
      resolve(null);
    }

    if (signal.aborted) return finish();
    signal.addEventListener("abort", finish);
    listen(window, "resize", () => document.fullscreenElement || (layout = place(question, view)));
    listen(window, "blur", () => (lostFocus = true));
    listen(document, "visibilitychange", () => (lostFocus = true));
    // Safari calls every click a mouse click, but reports the press before it correctly.
    listen(element("question"), "pointerdown", (event) => {
      if (["mouse", "touch", "pen"].includes(event.pointerType)) pointer = event.pointerType;
    });
    listen(window, "keydown", (event) => {
      const modified = event.altKey || event.ctrlKey || event.metaKey;
      if (event.repeat || modified || isAskingWho()) return;
      const side = keysFor(layout, question.lettered)[event.key.toLowerCase()];
      const pressing = event.target.closest("button:not(.chosen), a, audio, video");
      if (SIDES.includes(side) && !event.shiftKey) choose(side, "keyboard");
      else if (event.key === "Enter" && confirm && !pressing) submit("keyboard");
      else return;
      event.preventDefault();
    });
    for (const [side, button] of Object.entries(buttons)) {
      listen(button, "click", (event) => choose(side, deviceOf(event)));
    }
    if (confirm) listen(confirm, "click", (event) => submit(deviceOf(event)));
    for (const clip of players) {
      listen(clip, "play", () => players.forEach((other) => other !== clip && other.pause()));
      const giveUp = () => reject(new Refusal("unplayable"));
      if (clip.error) giveUp();
      listen(clip, "error", giveUp);
      for (const type of ["timeupdate", "ended"]) listen(clip, type, update);
    }
    update();
  });
}
