// The page is a set of sections, of which one shows at a time.

import { connection } from "./connection.js";

const DOUBLE_CLICK_MS = 500;

export const element = (id) => document.getElementById(id);
export const config = JSON.parse(element("config").textContent);
export const text = JSON.parse(element("text").textContent);

export const create = (tag, className, properties) =>
  Object.assign(document.createElement(tag), { className, ...properties });
export const click = (id) => new Promise((resolve) => (element(id).onclick = resolve));
export const fill = (phrase, values) => phrase.replace(/{(\w+)}/g, (_, name) => values[name]);
export const showing = () => document.body.dataset.screen;

export function show(id) {
  document.body.dataset.screen = id;
  for (const section of document.querySelectorAll("main > section")) {
    section.hidden = section.id !== id;
  }
  // Focus rests on the heading: screen readers start there, and a held key presses nothing.
  element(id).querySelector(":scope > h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** Put the code and the way back to the recruiter after a paragraph. */
export function placeExit(paragraph, ending) {
  const { code, redirect } = ending ?? {};
  element(paragraph).after(element("exit"));
  element("exit").hidden = !code && !redirect;
  element("code").textContent = code ?? "";
  element("code-box").hidden = element("copy").hidden = !code;
  element("copy").classList.toggle("primary", !redirect);
  element("leave").hidden = !redirect;
  if (redirect && !config.preview) element("leave").href = redirect;
}

export const isUnavailable = (reason) => ["full", "paused", "closed", "taken_part"].includes(reason);

/** Explain why the study cannot go on, and offer the button whose id is `action`, if any. */
export function showNotice(reason, { ending, action } = {}) {
  const key = `${reason}_title` in text ? reason : "failure";
  const turnedAway = isUnavailable(reason) && config.ask_to_return;
  element("notice-title").textContent = text[`${key}_title`];
  element("notice-text").textContent = text[key] + (turnedAway ? ` ${text.please_return}` : "");
  placeExit("notice-text", ending);
  for (const button of element("notice-actions").children) button.hidden = button.id !== action;
  element("notice-actions").hidden = !action;
  show("notice");
}

for (const link of document.querySelectorAll(".languages a")) {
  try {
    link.textContent = new Intl.DisplayNames(link.lang, { type: "language" }).of(link.lang);
  } catch {
    // A language that the browser cannot name keeps its code.
  }
  // With no new entry in the history, Back cannot lead to the study in another language.
  link.onclick = (event) => {
    event.preventDefault();
    location.replace(link.href);
  };
}

for (const button of document.querySelectorAll(".reload")) {
  button.onclick = (event) => {
    event.preventDefault();
    location.reload();
  };
}

element("copy").onclick = async () => {
  // Without HTTPS there is no clipboard interface, and the selection is there to copy by hand.
  getSelection().selectAllChildren(element("code"));
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(element("code").textContent);
  element("copy").textContent = text.copied;
};

connection.addEventListener("change", () => {
  element("connection").textContent = connection.lost ? text.connection_lost : "";
});

// The second half of a double click would land on whatever the first half brought up. Here and
// everywhere the page reads its own clock, since some browsers date events by another.
let lastClick = -Infinity;
addEventListener(
  "click",
  (event) => {
    if (event.target.closest("label, input")) return;
    if (event.detail > 1 && performance.now() - lastClick < DOUBLE_CLICK_MS) {
      event.stopPropagation();
      event.preventDefault();
    } else {
      lastClick = performance.now();
    }
  },
  { capture: true },
);
