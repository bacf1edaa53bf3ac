// What outlives the page: the token, the answers not yet acknowledged, and whether the debrief was
// read. The URL's fragment and the tab's history entry work with cookies and storage blocked.
// Local storage, where allowed, lets the plain link find the same participation again.

import { config } from "./screens.js";

// A token is tied to the recruiter's parameters, so one left in a link that is later given to the
// recruiter opens nothing for the workers.
const WORKER = encodeURIComponent(Object.values(config.entry).join("-"));
const KEY = `pairbias ${config.api} ${WORKER}`;
const FRAGMENT = WORKER ? `#for=${WORKER}&token=` : "#token=";

function unlessBlocked(action) {
  try {
    return config.preview ? null : action();
  } catch {
    return null;
  }
}

function recall() {
  const inLink = location.hash.split(FRAGMENT)[1]?.match(/^[\w-]{32,128}$/)?.[0];
  const records = [history.state, unlessBlocked(() => JSON.parse(localStorage.getItem(KEY)))];
  const own = records.find((record) => record?.token && (!inLink || record.token === inLink));
  return own ?? { token: inLink, fromLink: Boolean(inLink) };
}

/** Whether this tab has seen the participation before, as it has after a reload. */
export const knownToTab = Boolean(history.state?.token);

export const memory = { unsent: [], ...recall() };

export function remember(changes) {
  Object.assign(memory, changes);
  unlessBlocked(() => history.replaceState(memory, "", FRAGMENT + memory.token));
  unlessBlocked(() => localStorage.setItem(KEY, JSON.stringify(memory)));
}

/** Settle on a token before consenting, so that a consent whose reply is lost can be repeated. */
export function prepareToken() {
  const known = recall(); // another tab may have consented since this one was opened
  const bytes = crypto.getRandomValues(new Uint8Array(20));
  const fresh = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  // An unused token that came in a link may have come to other people too.
  const token = known.token && !known.fromLink ? known.token : fresh;
  remember({ token, fromLink: false, unsent: [], debriefed: false });
}

export function forget() {
  history.replaceState(null, "", location.pathname + location.search);
  unlessBlocked(() => localStorage.removeItem(KEY));
}
