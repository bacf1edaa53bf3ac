// A questionnaire, which the server has written into the page as a form.

import { element, show, text } from "./screens.js";

function read(question) {
  const { type } = question.dataset;
  const inputs = [...question.querySelectorAll("input")];
  const values = inputs
    .filter((input) => input.checked || ["number", "text"].includes(type))
    .map((input) => (type === "text" ? input.value.replace(/\p{Cc}/gu, " ").trim() : input.value))
    .filter((value) => value !== "");
  if (!values.length) return null;
  if (type === "choices") return values;
  return ["number", "scale"].includes(type) ? Number(values[0]) : values[0];
}

/** Show or clear what is wrong with one question's answer, and return whether it is acceptable. */
function check(question) {
  const input = question.querySelector("input");
  const missing = read(question) === null && !("optional" in question.dataset);
  const problem = !input.validity.valid ? question.dataset.rule : missing ? text.answer_needed : "";
  question.querySelector(".error").textContent = problem;
  input.setAttribute("aria-invalid", Boolean(problem));
  return !problem;
}

/** Resolves to the answers by name, or to null if `signal` is aborted first. */
export function askSurvey(when, signal) {
  const section = element(`survey-${when}`);
  const questions = [...section.querySelectorAll("fieldset")];
  for (const question of questions) {
    question.oninput = () => question.querySelector(".error").textContent && check(question);
    question.querySelector(".clear")?.addEventListener("click", () => {
      for (const input of question.querySelectorAll("input")) input.checked = false;
    });
  }
  show(section.id);

  return new Promise((resolve) => {
    signal.addEventListener("abort", () => resolve(null));
    section.querySelector(".primary").onclick = () => {
      const [faulty] = questions.filter((question) => !check(question));
      if (!faulty) return resolve(Object.fromEntries(questions.map((one) => [one.name, read(one)])));
      faulty.querySelector("input").focus({ preventScroll: true });
      faulty.scrollIntoView({ block: "center" });
    };
  });
}
