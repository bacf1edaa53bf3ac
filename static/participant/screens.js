// The page is a set of sections, of which one shows at a time.

import { connection } from "./connection.js";

const DOUBLE_CLICK_MS = 500;

export const element = (id) => document.getElementById(id);
export const config = JSON.parse(element("config").textContent);
export const text = JSON.parse(element("text").textContent);

export function show(id) {
  for (const section of document.querySelectorAll("main > section")) {
    section.hidden = section.id !== id;
  }
  // Focus rests on the heading: screen readers start there, and a held key presses nothing.
  element(id).querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** Explain why the study cannot go on. `reason` is the server's name for it. */
export function showNotice(reason) {
  const unavailable = ["full", "paused", "closed"].includes(reason);
  const key = unavailable || reason === "consent_changed" ? reason : "failure";
  element("notice-title").textContent = text[`${key}_title`];
  element("notice-text").textContent = text[key];
  const identified = config.ask_worker_id || Object.keys(config.entry).length > 0;
  element("already-started").hidden = !(unavailable && identified);
  element("reload").hidden = unavailable;
  show("notice");
}

export function showEnding(outcome, { code, redirect, withheld }) {
  element("outcome").textContent = text[outcome];
  element("withheld").hidden = !withheld;
  element("code").textContent = code ?? "";
  element("code-box").hidden = element("copy").hidden = !code;
  element("copy").classList.toggle("primary", !redirect);
  element("leave").hidden = !redirect;
  if (redirect && !config.preview) element("leave").href = redirect;
  element("reread").hidden = outcome === "declined" || outcome === "withdrawn";
  element("reconsider").hidden = outcome !== "declined";
  show("ending");
}

for (const link of document.querySelectorAll(".languages a")) {
  try {
    link.textContent = new Intl.DisplayNames(link.lang, { type: "language" }).of(link.lang);
  } catch {
    // A language that the browser cannot name keeps its code.
  }
}

element("reload").onclick = () => location.reload();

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

// The second half of a double click would land on whatever the first half brought up.
let lastClick = { timeStamp: -Infinity };
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.timeStamp - lastClick.timeStamp < DOUBLE_CLICK_MS) {
      event.stopPropagation();
      event.preventDefault();
    } else {
      lastClick = event;
    }
  },
  { capture: true },
);
