// The study's HTTP interface, or a stand-in for it in a preview, which sends nothing.

import { persist, request } from "./connection.js";
import { memory } from "./memory.js";
import { config } from "./screens.js";

const pretended = { ...config.preview, ending: null };

function pretend(route, body) {
  const left = pretended.survey_left.filter((when) => when !== body?.when);
  pretended.survey_left = left;
  pretended.answered = body?.answers?.at?.(-1).trial ?? pretended.answered;
  pretended.withdrawn ||= route === "withdrawal";
  if (pretended.answered === pretended.plan.length && !left.length) {
    pretended.ending = config.preview.ending;
  }
  return { ...pretended };
}

/** GET a route, or POST `body` to it, for as long as it takes. */
export async function call(route, body) {
  if (config.preview) return pretend(route, body);
  return persist(() => request(config.api + route, memory.token, body));
}
