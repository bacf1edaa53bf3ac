// A participation is a row of steps: a questionnaire called "before", the questions by number, and
// a questionnaire called "after". The outbox holds the answer to each step that has one, and sends
// them in order.
//
// Tabs only ever add to it, each answer under a key of its own, so none can undo another's work.
// An answer stays after the server has it. That tells a tab which is behind not to ask again, even
// during an outage, and it refills a database that was restored from a backup.

import { Refusal, connection } from "./connection.js";
import { inLink, keepInLink, memory, remember, unlessBlocked } from "./memory.js";
import { config } from "./screens.js";
import { call } from "./server.js";

const BATCH = 100;

const isQuestion = (step) => typeof step === "number";

/** Fires "change" when a step has been answered in another tab, or the server says so. */
export class Outbox extends EventTarget {
  #answers = new Map();
  #notInStorage = new Set();
  #stored = 0;
  #sending = null;
  #prefix;
  #tabs;

  constructor(session) {
    super();
    const part = (when) => (config.surveys.includes(when) ? [when] : []);
    this.steps = [...part("before"), ...session.plan.map(({ trial }) => trial), ...part("after")];
    this.#prefix = `pairbias ${session.participant} `;

    if (inLink?.prefix === this.#prefix) this.#take(inLink.answers);
    if (memory.unsent) {
      // Release 0.1.0 stored the waiting answers beside the token.
      this.#take(memory.unsent.map((answer) => [answer.trial, answer]));
      remember({ unsent: undefined });
    }
    this.acknowledge(session);

    // With storage blocked, tabs that are open together can still tell each other.
    this.#tabs = unlessBlocked(() => new BroadcastChannel(this.#prefix));
    this.#tabs?.addEventListener("message", ({ data }) => {
      if (data === "opened") return this.#tabs.postMessage([...this.#answers]);
      if (!this.ending) this.#take(data);
      this.dispatchEvent(new Event("change"));
    });
    this.#tabs?.postMessage("opened");

    addEventListener("beforeunload", (event) => {
      const atRisk = connection.lost || this.#notInStorage.size > 0;
      if (this.#waiting().length && atRisk) event.preventDefault();
    });
  }

  /** The first step that has no answer in any tab, or undefined once all have one. */
  get next() {
    return this.steps[this.#stored + this.#waiting().length];
  }

  /** Record an answer, unless that step has one: the first stands. */
  add(step, answer) {
    if (step !== this.next) return;
    this.#take([[step, answer]]);
    this.#tabs?.postMessage([[step, answer]]);
  }

  /** Take note of what a session or a receipt says is stored. */
  acknowledge({ answered, ending, survey_left: left }) {
    const before = this.steps[0] === "before" && !left?.includes("before");
    this.#stored = ending ? this.steps.length : Math.max(this.#stored, before + answered);
    this.ending ??= ending;
    if (ending) this.discard();
    this.#updateLink();
    this.dispatchEvent(new Event("change"));
  }

  /** Resolves once nothing is waiting. One request is under way at a time. */
  async flush() {
    while (this.#waiting().length) {
      this.#sending ??= this.#send(this.#waiting()).finally(() => (this.#sending = null));
      await this.#sending;
    }
  }

  /** Leave no answers behind in the browser. */
  discard(steps = this.steps) {
    for (const step of steps) {
      this.#answers.delete(step);
      unlessBlocked(() => localStorage.removeItem(this.#prefix + step));
    }
    this.#updateLink();
  }

  async #send(waiting) {
    const asking = isQuestion(waiting[0]);
    const steps = asking ? waiting.filter(isQuestion).slice(0, BATCH) : [waiting[0]];
    const answers = steps.map((step) => this.#find(step));
    const body = asking ? { answers } : { when: steps[0], answers: answers[0] };
    try {
      this.acknowledge(await call(asking ? "answers" : "survey", body));
    } catch (error) {
      // What the server can never accept would block the way for good. It is asked again instead.
      if (error instanceof Refusal && error.message === "malformed") this.discard(steps);
      throw error;
    }
  }

  #find(step) {
    const stored = () => JSON.parse(localStorage.getItem(this.#prefix + step));
    return this.#answers.get(step) ?? unlessBlocked(stored);
  }

  /** The unbroken run of answered steps that follows what the server has. */
  #waiting() {
    const open = this.steps.slice(this.#stored);
    const gap = open.findIndex((step) => !this.#find(step));
    return gap < 0 ? open : open.slice(0, gap);
  }

  #take(answers) {
    for (const [step, given] of answers) {
      const answer = this.#find(step) ?? given;
      this.#answers.set(step, answer);
      const store = () => (localStorage.setItem(this.#prefix + step, JSON.stringify(answer)), true);
      if (!unlessBlocked(store)) this.#notInStorage.add(step);
    }
    this.#updateLink();
  }

  #updateLink() {
    const answers = this.steps
      .slice(this.#stored)
      .filter((step) => this.#notInStorage.has(step) && this.#answers.has(step))
      .map((step) => [step, this.#answers.get(step)]);
    keepInLink(answers.length ? { prefix: this.#prefix, answers } : undefined);
  }
}
