// The way through the study. docs/participants.md lists its states.

import { Refusal, sleep } from "./connection.js";
import { conclude } from "./ending.js";
import { offerHandover } from "./handover.js";
import { join } from "./joining.js";
import { prepareLayout } from "./layout.js";
import { Outbox } from "./outbox.js";
import { ask, prepare } from "./question.js";
import { click, config, element, isUnavailable, show, showNotice } from "./screens.js";
import { call } from "./server.js";
import { loadAhead } from "./stimuli.js";
import { askSurvey } from "./survey.js";

// The blank between two pairs. It outlasts a double tap, and shows that the question has changed.
const GAP_MS = 350;
const SLOW_MS = 700;

let listening = new AbortController();
let failed = false;

function fail(error) {
  if (failed) return;
  failed = true;
  listening.abort();
  // The server lacks an answer that it once had. Loading the page again sends it once more.
  if (error.message === "out_of_order") return location.reload();
  if (!(error instanceof Refusal)) console.error(error);
  const final = isUnavailable(error.message) || error.message === "bad_link";
  showNotice(error.message, { ending: error.ending, action: !final && "reload" });
}

/** Resolves like `work`, or to null as soon as the step at hand is answered elsewhere. */
function unlessOvertaken(work) {
  const { signal } = listening;
  return new Promise((resolve, reject) => {
    if (signal.aborted) resolve(null);
    signal.addEventListener("abort", () => resolve(null));
    work.then(resolve, reject);
  });
}

async function instruct() {
  show("instructions");
  if (!(await unlessOvertaken(click("start")))) return;
  // The place may have lapsed and gone to someone else, which is best known before any work.
  element("start").disabled = true;
  await unlessOvertaken(call("start", {}));
}

async function askQuestion(question, plan) {
  const slow = setTimeout(show, SLOW_MS, "preloading");
  const ready = Promise.all([prepare(question), sleep(GAP_MS)]);
  const [prepared] = (await unlessOvertaken(ready).finally(() => clearTimeout(slow))) ?? [];
  return prepared && ask(prepared, plan, listening);
}

/** Ask whatever is unanswered, and wait until it is all stored. */
async function takeSteps({ plan }, outbox) {
  let step, justAnswered;
  outbox.addEventListener("change", () => {
    if (outbox.next !== step) listening.abort();
    outbox.flush().catch(fail);
  });
  const catchUp = () => {
    if (document.hidden || outbox.ending) return;
    if (outbox.next !== step) listening.abort();
    call("session").then((session) => outbox.acknowledge(session), fail);
  };
  document.addEventListener("visibilitychange", catchUp);
  addEventListener("pageshow", (event) => event.persisted && catchUp());
  outbox.flush().catch(fail);
  prepareLayout(plan);

  while ((step = outbox.next) && !failed) {
    listening = new AbortController();
    const question = plan[step - 1];
    if (step !== "after") loadAhead(plan.slice(question ? step - 1 : 0));
    if (step === outbox.steps[0]) await instruct();
    if (justAnswered?.kind === "practice" && question.kind !== "practice") {
      await sleep(GAP_MS);
      if (!failed) show("practised");
      await unlessOvertaken(click("begin"));
    }
    if (justAnswered && !question) await sleep(GAP_MS);
    if (listening.signal.aborted) continue;
    const answer = await (question ? askQuestion(question, plan) : askSurvey(step, listening.signal));
    justAnswered = answer && question;
    if (!answer) continue;
    outbox.add(step, answer);
    outbox.flush().catch(fail);
    // Over a question, this banner lies above the page, so nothing moves as it goes.
    if (question) element("resumed").hidden = true;
  }
  await sleep(GAP_MS);
  if (!failed && !outbox.ending) show("saving");
  await outbox.flush();
}

/** In a preview, pass over the questions that are left. */
function offerSkip(outbox) {
  element("skip").hidden = false;
  element("skip").onclick = () => {
    while (outbox.next && outbox.next !== "after") outbox.add(outbox.next, { trial: outbox.next });
    element("skip").hidden = true;
    outbox.flush().catch(fail);
  };
}

async function main() {
  const session = await join();
  element("trial-run").hidden = !session.trial_run;
  const outbox = new Outbox(session);
  offerHandover(session, outbox);
  if (config.preview) offerSkip(outbox);
  if (!session.ending) await takeSteps(session, outbox);
  if (config.preview) element("skip").hidden = true;
  if (!failed) conclude(session, outbox.ending, fail);
}

// Pasting a link that differs only in its token loads nothing by itself.
addEventListener("hashchange", () => location.reload());
main().catch(fail);
