// What outlives the page. The URL's fragment works with cookies and storage blocked, and is all
// that survives a reload while the server is away. Local storage, where allowed, is shared by the
// browser's tabs, and lets the plain link find the same participation again.

import { config } from "./screens.js";

// A token is tied to the recruiter's parameters, so one left in a link that is later given to the
// recruiter opens nothing for the workers.
const WORKER = encodeURIComponent(Object.values(config.entry).join("-"));
const KEY = `pairbias ${config.api} ${WORKER}`;
const FRAGMENT = WORKER ? `#for=${WORKER}&token=` : "#token=";

/** The result of `action`, or undefined where the browser forbids it. A preview keeps nothing. */
export function unlessBlocked(action) {
  try {
    return config.preview ? undefined : action();
  } catch {
    return undefined;
  }
}

/** The record of whoever last consented in this browser. */
export const lastInBrowser = () => unlessBlocked(() => JSON.parse(localStorage.getItem(KEY)));

const [, tokenInLink, luggage] =
  location.hash.split(FRAGMENT)[1]?.match(/^([\w-]{32,128})(?:&unsent=(.*))?/) ?? [];

function recall() {
  const records = [history.state, lastInBrowser()].filter((record) => record?.token);
  const token = tokenInLink ?? records[0]?.token;
  const own = records.filter((record) => record.token === token);
  if (!own.length) return { token, fromLink: Boolean(token) };
  const latest = (key) => Math.max(...own.map((record) => record[key] ?? 0));
  return { ...own[0], activeAt: latest("activeAt"), debriefed: Boolean(latest("debriefed")) };
}

/** Whether this tab has seen the participation before, as it has after a reload. */
export const knownToTab = Boolean(history.state?.token);

/** The token, whether it has joined, when it was last active, and whether the debrief was read. */
export const memory = recall();

/** What the outbox could not put into storage, and so left in the link. */
export let inLink = unlessBlocked(() => JSON.parse(decodeURIComponent(luggage)));

function writeLink() {
  const unsent = inLink ? `&unsent=${encodeURIComponent(JSON.stringify(inLink))}` : "";
  unlessBlocked(() => history.replaceState(memory, "", FRAGMENT + memory.token + unsent));
}

export function keepInLink(value) {
  if (JSON.stringify(value) === JSON.stringify(inLink)) return;
  inLink = value;
  writeLink();
}

/** Only with `takeOver` does this become the browser's participation: an old tab never does. */
export function remember(changes, takeOver = false) {
  Object.assign(memory, changes);
  writeLink();
  if (takeOver || lastInBrowser()?.token === memory.token) {
    unlessBlocked(() => localStorage.setItem(KEY, JSON.stringify(memory)));
  }
}

/** Settle on a token before consenting, so that a consent whose reply is lost can be repeated. */
export function prepareToken() {
  const bytes = crypto.getRandomValues(new Uint8Array(20));
  const fresh = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  // An unused token that came in a link may have come to other people too.
  const known = [lastInBrowser(), memory].find((record) => record?.token && !record.fromLink);
  remember({ token: known?.token ?? fresh, fromLink: false, debriefed: false }, true);
}

export function forget() {
  history.replaceState(null, "", location.pathname + location.search);
  if (lastInBrowser()?.token === memory.token) localStorage.removeItem(KEY);
}
