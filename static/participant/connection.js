// Talking to the server over a connection that may come and go.

const TIMEOUT_MS = 15000;
const LONGEST_PAUSE_MS = 5000;

/** The server understood the request and said no; sending it again would not help. */
export class Refusal extends Error {
  constructor(reason, ending = null) {
    super(reason);
    this.ending = ending;
  }
}

/** Fires "change" whenever `lost` changes. */
export const connection = Object.assign(new EventTarget(), { lost: false });

let failing = 0;

function report(change) {
  failing += change;
  connection.lost = failing > 0 || !navigator.onLine;
  connection.dispatchEvent(new Event("change"));
}

addEventListener("online", () => report(0));
addEventListener("offline", () => report(0));

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function pause(failures) {
  // The random part keeps a crowd from returning all at once to a server that has just restarted.
  const delay = Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
  return new Promise((resolve) => {
    setTimeout(resolve, delay);
    addEventListener("online", resolve, { once: true });
  });
}

/** Repeat `attempt` until it succeeds or is refused. */
export async function persist(attempt) {
  let failures = 0;
  try {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (error instanceof Refusal) throw error;
        if (failures++ === 0) report(+1);
        await pause(failures);
      }
    }
  } finally {
    if (failures) report(-1);
  }
}

/** Whether a failed request is worth sending again. */
export const willPass = ({ status }) => status >= 500 || status === 408 || status === 429;

/** GET a URL, or POST `body` to it. Resolves to the JSON reply. */
export async function request(url, token, body) {
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(), TIMEOUT_MS);
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal: timeout.signal,
  });
  // A proxy's or a captive portal's page is no JSON, so it counts as a lost connection.
  const reply = await response.json();
  if (response.ok) return reply;
  throw willPass(response) ? new Error(reply.error) : new Refusal(reply.error, reply.ending);
}
