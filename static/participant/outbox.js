// Answers wait here, in order, until the server confirms that they are stored.

import { connection } from "./connection.js";
import { memory, remember } from "./memory.js";

const BATCH = 100;

export class Outbox {
  #send;
  #sending = null;

  /** `send` delivers a list of answers, and resolves to how many the server now holds. */
  constructor(stored, send) {
    this.#send = send;
    this.acknowledge(stored);
    // After a gap, as when the database was restored from a backup, the questions are asked again.
    if (memory.unsent[0]?.trial !== stored + 1) remember({ unsent: [] });
    addEventListener("beforeunload", (event) => {
      if (memory.unsent.length && connection.lost) event.preventDefault();
    });
  }

  /** How many questions have an answer, stored or waiting. */
  get answered() {
    return memory.unsent.at(-1)?.trial ?? this.stored;
  }

  acknowledge(stored) {
    this.stored = Math.max(stored, this.stored ?? 0);
    remember({ unsent: memory.unsent.filter((answer) => answer.trial > stored) });
  }

  add(answer) {
    if (answer.trial === this.answered + 1) remember({ unsent: [...memory.unsent, answer] });
  }

  /** Resolves once nothing is waiting. One request is under way at a time. */
  async flush() {
    while (memory.unsent.length) {
      this.#sending ??= this.#send(memory.unsent.slice(0, BATCH))
        .then((stored) => this.acknowledge(stored))
        .finally(() => (this.#sending = null));
      await this.#sending;
    }
  }
}
