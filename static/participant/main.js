// The way through the study: consent, instructions, questions, debrief, ending.

import { Refusal, persist, request } from "./connection.js";
import { forget, knownToTab, memory, prepareToken, remember } from "./memory.js";
import { Outbox } from "./outbox.js";
import { preload } from "./pictures.js";
import { ask, prepareLayout } from "./question.js";
import { config, element, show, showEnding, showNotice } from "./screens.js";

// The blank between two pairs. It outlasts a double tap, and shows that the question has changed.
const GAP_MS = 350;

let failed = false;

const gap = () => new Promise((resolve) => setTimeout(resolve, GAP_MS));
const click = (id) => new Promise((resolve) => (element(id).onclick = resolve));

/** Stands in for the server in a preview, which sends nothing. */
function pretend(route, body) {
  if (route === "answers") return { ...config.preview, answered: body.answers.at(-1).trial };
  return { ...config.preview, withdrawn: route === "withdrawal" };
}

async function call(route, body) {
  if (config.preview) return pretend(route, body);
  return persist(() => request(config.api + route, memory.token, body));
}

async function resume() {
  if (!memory.token || config.preview) return null;
  try {
    const session = await call("session");
    // With no worker id in the link, whoever used this browser before may be someone else.
    element("resumed").hidden = knownToTab || Object.keys(config.entry).length > 0;
    return session;
  } catch (error) {
    if (error.message === "unknown_token") return null;
    throw error;
  }
}

async function consent() {
  if (config.state === "open" || config.preview) show("consent");
  else showNotice(config.state);
  for (;;) {
    await new Promise((resolve) => element("consent-form").addEventListener("submit", resolve));
    element("agree").disabled = element("decline").disabled = true;
    prepareToken();
    try {
      const { language, consent_version, entry } = config;
      const worker_id = element("worker-id")?.value;
      return await call("consent", { language, consent_version, entry, worker_id });
    } catch (error) {
      if (error.message === "worker_id_needed") element("consent-error").hidden = false;
      else showNotice(error.message);
    } finally {
      element("agree").disabled = element("decline").disabled = false;
    }
  }
}

/** Ask whatever is unanswered. Resolves to the ending, which comes once every answer is stored. */
async function answerQuestions({ plan, answered, ending }) {
  let asking = null;
  const receive = (reply) => {
    ending ??= reply.ending;
    if (asking?.trial <= reply.answered) asking.listening.abort(); // answered in another tab
    return reply.answered;
  };
  const outbox = new Outbox(answered, (answers) => call("answers", { answers }).then(receive));
  outbox.flush().catch(fail);
  const catchUp = (reply) => outbox.acknowledge(receive(reply));
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden && !ending) call("session").then(catchUp, fail);
  });

  const remaining = plan.slice(outbox.answered);
  const loading = preload(remaining, config.items, (share) => (element("preloaded").value = share));
  if (outbox.answered === 0) {
    show("instructions");
    await click("start");
  }
  const slow = setTimeout(show, GAP_MS, "preloading");
  const pictures = await loading;
  clearTimeout(slow);
  prepareLayout(pictures);
  await gap();

  element("skip").hidden = !config.preview;
  if (config.preview) element("skip").onclick = () => catchUp({ answered: plan.length });
  while (outbox.answered < plan.length && !failed) {
    const trial = plan[outbox.answered];
    asking = { trial: trial.trial, listening: new AbortController() };
    const answer = await ask(trial, plan.length, pictures, asking.listening);
    if (answer) {
      element("resumed").hidden = true;
      outbox.add(answer);
      outbox.flush().catch(fail);
    }
    await gap();
  }
  element("skip").hidden = true;
  show("saving");
  await outbox.flush();
  return ending;
}

function conclude({ ending, withdrawn, can_withdraw }) {
  const debrief = () => show("debrief");
  const end = () => showEnding(withdrawn ? "withdrawn" : ending.outcome, ending);
  element("withdraw").hidden = !can_withdraw;
  element("withdraw").onclick = () => show("withdrawal");
  element("keep").onclick = element("reread").onclick = debrief;
  element("finish").onclick = () => {
    // Only the first time, so that the Back button can leave the recruiter's site.
    const leaving = ending.redirect && !memory.debriefed && !config.preview;
    remember({ debriefed: true });
    end();
    if (leaving) location.assign(ending.redirect);
  };
  element("confirm-withdrawal").onclick = () => {
    element("confirm-withdrawal").disabled = element("keep").disabled = true;
    call("withdrawal", {}).then(conclude, fail);
  };
  if (withdrawn || (memory.debriefed && !config.preview)) end();
  else debrief();
}

function fail(error) {
  failed = true;
  // The server lacks an answer that it once had. Loading the page again goes back to that question.
  if (error.message === "out_of_order") return location.reload();
  if (!(error instanceof Refusal)) console.error(error);
  showNotice("failure");
}

async function main() {
  const session = (await resume()) ?? (await consent());
  if (session.answered < session.plan.length) session.ending = await answerQuestions(session);
  remember({ unsent: [] });
  conclude(session);
}

element("consent-form").onsubmit = (event) => event.preventDefault();
element("decline").onclick = () => showEnding("declined", config.declined ?? {});
element("reconsider").onclick = element("already-started").onclick = () => show("consent");
element("start-anew").onclick = () => {
  forget();
  location.reload();
};
// Pasting a link that differs only in its token loads nothing by itself.
addEventListener("hashchange", () => location.reload());
main().catch(fail);
