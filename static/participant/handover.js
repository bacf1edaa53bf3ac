// On a shared computer the next person may find the last one's participation. Unless the link
// names the worker, the page says so and offers a new start.

import { forget, knownToTab, lastInBrowser, memory, remember } from "./memory.js";
import { config, element } from "./screens.js";

const ABSENCE_MS = 10 * 60 * 1000;
const CHECK_EVERY_MS = 20 * 1000;
const SIGNS_OF_LIFE = ["pointerdown", "keydown", "wheel", "timeupdate"];

export const isAskingWho = () => Boolean(document.querySelector("dialog[open]"));

function askAfterAbsence() {
  const shared = lastInBrowser();
  const elsewhere = shared?.token === memory.token ? shared.activeAt : 0;
  const absence = Date.now() - Math.max(memory.activeAt ?? 0, elsewhere ?? 0);
  if (absence > ABSENCE_MS && !isAskingWho()) element("who").showModal();
}

function noteActivity() {
  askAfterAbsence();
  if (!isAskingWho() && Date.now() - memory.activeAt > CHECK_EVERY_MS) {
    remember({ activeAt: Date.now() });
  }
}

export function offerHandover(session, outbox) {
  if (config.identified || config.preview) return;
  // Whoever brings a link with a token is told that it resumes something, and is not asked.
  if (memory.activeAt === undefined) remember({ activeAt: Date.now() });
  element("resumed").hidden = !(session.resumed && (!knownToTab || session.ending));

  askAfterAbsence();
  setInterval(askAfterAbsence, CHECK_EVERY_MS);
  for (const type of SIGNS_OF_LIFE) addEventListener(type, noteActivity, { capture: true });
  element("who").oncancel = (event) => event.preventDefault();
  element("same-person").onclick = () => {
    remember({ activeAt: Date.now() });
    element("resumed").hidden = true;
    element("who").close();
  };

  element("start-anew").onclick = element("other-person").onclick = () => element("anew").showModal();
  element("not-anew").onclick = () => element("anew").close();
  element("confirm-anew").onclick = async () => {
    element("confirm-anew").disabled = element("not-anew").disabled = true;
    await outbox.flush().catch(() => {}); // what the server refuses cannot be saved by waiting
    outbox.discard();
    forget();
    location.reload();
  };
}
