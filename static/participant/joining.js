// Finding the visitor's participation, or asking for consent to a new one.

import { Refusal } from "./connection.js";
import { knownToTab, lastInBrowser, memory, prepareToken, remember } from "./memory.js";
import { config, element, isUnavailable, placeExit, show, showNotice } from "./screens.js";
import { call } from "./server.js";

const typedId = () => element("worker-id")?.value.trim();
const identity = () => ({ entry: config.entry, worker_id: typedId() });
const never = () => new Promise(() => {});

/** The session that this tab or browser already has, or null. */
async function resume() {
  if (!memory.token || config.preview) return null;
  try {
    return await call("session");
  } catch (error) {
    if (error.message !== "unknown_token") throw error;
    remember({ joined: false });
    return null;
  }
}

/** Whether the worker's id has joined in some other browser. The server stores nothing for this. */
async function lookUp() {
  const nameless = config.preview || !(config.identified || typedId());
  return nameless ? { joined: false, ending: config.declined } : call("decline", identity());
}

/** If someone has consented in another tab meanwhile, go there, and first ask who is here. */
async function noticeOtherTab() {
  const other = lastInBrowser();
  if (!other?.joined) return;
  remember({ ...other, activeAt: 0 }, true);
  location.reload();
  await never();
}

function turnAway(reason, ending) {
  showNotice(reason, { ending, action: config.ask_worker_id && "already-started" });
}

async function decline() {
  await noticeOtherTab();
  const { joined, ending } = await lookUp();
  if (joined) return showNotice("joined", { action: "carry-on" });
  placeExit("declined-text", ending);
  show("declined");
}

async function agree() {
  await noticeOtherTab();
  prepareToken();
  const { language, consent_version } = config;
  try {
    return await call("consent", { language, consent_version, ...identity() });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (isUnavailable(error.message)) turnAway(error.message, error.ending);
    else if (error.message !== "worker_id_needed") throw error;
    else {
      element("consent-error").hidden = false;
      element("worker-id").focus();
    }
  }
}

async function consent() {
  if (!isUnavailable(config.state)) show("consent");
  else if ((await lookUp()).joined) showNotice("joined", { action: "carry-on" });
  else turnAway(config.state, config.turned_away);
  element("reconsider").onclick = element("already-started").onclick = () => show("consent");

  const buttons = ["agree", "decline", "carry-on"].map(element);
  for (;;) {
    const pressed = await new Promise((resolve) => {
      for (const button of buttons) button.onclick = () => resolve(button.id);
    });
    for (const button of buttons) button.disabled = true;
    const session = await (pressed === "decline" ? decline() : agree());
    if (session) return session;
    for (const button of buttons) button.disabled = false;
  }
}

/** Resolves to the session, with `resumed` set if it was there before the page was. */
export async function join() {
  if (config.link_fault) {
    showNotice("bad_link");
    await never();
  }
  const found = await resume();
  const session = found ?? (await consent());
  const changes = found ? { joined: true } : { joined: true, activeAt: Date.now() };
  remember(changes, !knownToTab && !lastInBrowser());

  // A participation stays in the language of its consent, whatever the link says.
  const address = new URL(location);
  const { language } = session;
  if (language && ![config.language, address.searchParams.get("lang")].includes(language)) {
    address.searchParams.set("lang", language);
    location.replace(address);
    await never();
  }
  return { ...session, resumed: Boolean(found) };
}
