// One option's card: its stimulus, its label, and whatever its cues add.

import { config, create } from "./screens.js";

const span = (className, textContent) => create("span", className, { textContent, dir: "auto" });

/** What the levels of several cues add up to. */
export function combine(levels) {
  return {
    badges: levels.map(({ label }) => label).filter(Boolean),
    lines: levels.map(({ line }) => line).filter(Boolean),
    scale: levels.reduce((product, { scale }) => product * scale, 1),
    preselected: levels.some(({ preselected }) => preselected),
  };
}

export const lookOf = ({ cues }) =>
  combine(Object.entries(cues).map(([cue, level]) => config.cues[cue][level]));

export const isFramed = (stimulus) => ["IMG", "VIDEO"].includes(stimulus?.tagName);

/**
 * A card with a `letter` is there to be read or played, and is chosen with a button below the
 * pair. Any other card is itself the button. `rows` is the room to leave for lines.
 */
export function card({ stimulus, framed, label, letter }, look, rows) {
  const option = create(letter ? "div" : "button", "option");
  option.style.setProperty("--size", look.scale);
  if (look.badges.length) {
    option.append(span("badges"));
    option.lastChild.append(...look.badges.map((badge) => span("badge", badge)));
  }
  if (letter) option.append(span("letter", letter));
  else if (config.confirms) option.append(span("radio"));
  if (framed) {
    option.append(span("frame"));
    if (stimulus) option.lastChild.append(stimulus);
  } else if (stimulus) option.append(stimulus);
  if (label && (config.captions || !(framed || stimulus))) option.append(span("caption", label));
  for (let row = 0; row < rows; row++) {
    option.append(span(look.lines[row] ? "line" : "no-line", look.lines[row] ?? ""));
  }
  return option;
}
