// How large things are drawn. Every size follows from the study and the window, never from the
// pair on screen, so that nothing but a cue makes one option larger or easier to read.

import { card, combine } from "./options.js";
import { config, element } from "./screens.js";

const WORD = /[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}]+/gu;
// Pictures shrink to fit the window, but no further than this share of its height. Below a prompt
// or above a row of buttons, scrolling is better than small pictures.
const LEAST_HEIGHT = { alone: 0.2, in_company: 0.45 };
// In a narrower window, two columns of running text would be a few words wide, and a player too
// small to use. They are stacked, and the answer says so.
const narrow = matchMedia("(max-width: 40rem)");

const pair = element("pair");
const levels = Object.values(config.cues).map(Object.values);
const longest = (texts) => texts.reduce((most, one) => (one?.length > most.length ? one : most), "");
const set = (name, value) => pair.style.setProperty(name, value);

// The most that the study's cues can add to one option.
const fullest = combine(
  levels.map((cue) => ({
    label: longest(cue.map(({ label }) => label)),
    line: longest(cue.map(({ line }) => line)),
    scale: Math.max(1, ...cue.map(({ scale }) => scale)),
  })),
);
const badged = levels.flat().filter(({ label }) => label);
const narrowestBadged = Math.min(fullest.scale, ...badged.map(({ scale }) => scale));

let longestLabel = "";

/** The width of the labels' longest word, in em. Japanese needs none: it may break anywhere. */
function longestWord(labels) {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `600 100px ${getComputedStyle(pair).fontFamily}`;
  const words = new Set(labels.join(" ").match(WORD));
  return [...words].reduce((most, word) => Math.max(most, ruler.measureText(word).width / 100), 0);
}

export function prepareLayout(plan) {
  const labels = plan
    .flatMap(({ options }) => options)
    .filter(({ label, url }) => label && (config.captions || !url))
    .map(({ label }) => label);
  longestLabel = longest(labels);
  pair.classList.toggle("wordy", config.long_labels);
  set("--longest-word", config.long_labels ? 0 : longestWord(labels));
  set("--largest", fullest.scale);
  set("--both", fullest.scale + config.smaller_scale);
}

/** Give the pair's pictures the same area, in frames that fit the study's widest and tallest. */
export function drawAtEqualArea(pictures) {
  const ratios = pictures.map(
    (one) => (one.naturalWidth ?? one.videoWidth) / (one.naturalHeight ?? one.videoHeight) || 4 / 3,
  );
  const [tallest, widest] = (config.aspect_ratios ?? [Math.min(...ratios), Math.max(...ratios)]).map(
    (ratio) => Math.min(Math.max(ratio, 0.5), 2.5),
  );
  const shares = ratios.map((ratio) => [Math.sqrt(ratio / widest), Math.sqrt(tallest / ratio)]);
  // A panorama that would stick out of its frame takes its partner down with it.
  const excess = Math.max(1, ...shares.flat());
  pictures.forEach(({ style }, index) => {
    [style.width, style.height] = shares[index].map((share) => `${(100 * share) / excess}%`);
  });
  set("--shape", Math.sqrt(tallest * widest));
}

/** Size the pair on screen, by trying the fullest pair that the study can show in its place. */
export function arrange() {
  const letter = pair.querySelector(".letter")?.textContent;
  const wide = Boolean(letter) || config.long_labels;
  const stacked = config.layout === "stacked" || (wide && narrow.matches);
  const framed = Boolean(pair.querySelector(".frame"));
  pair.classList.toggle("stacked", stacked);
  pair.classList.toggle("pictured", framed);

  const shown = [...pair.children];
  const probe = (scale) =>
    card({ framed, letter, label: longestLabel }, { ...fullest, scale }, fullest.lines.length);
  const probes = [probe(fullest.scale), probe(config.smaller_scale)];
  const badgeProbe = probe(narrowestBadged);
  const height = (option) => option.querySelector(".badges")?.offsetHeight ?? 0;
  const scrolled = scrollY;
  const room = document.documentElement.clientHeight;
  const least = room * LEAST_HEIGHT[letter || element("context").firstChild ? "in_company" : "alone"];

  let frame = pair.clientWidth;
  pair.append(...probes, badgeProbe);
  for (let round = 0; round < 4; round++) {
    set("--frame", `${frame}px`);
    for (const option of [...shown, badgeProbe]) option.hidden = false;
    set("--badge-room", `${Math.max(...[...shown, badgeProbe].map(height))}px`);
    if (!framed) break;
    for (const option of [...shown, badgeProbe]) option.hidden = true;
    const bottom = element("question").getBoundingClientRect().bottom + scrollY;
    const excess = bottom - room;
    if (excess <= 0) break;
    const drawn = probes[0].querySelector(".frame").getBoundingClientRect();
    const heights = drawn.height * (stacked ? 1 + config.smaller_scale / fullest.scale : 1);
    const fitting = (drawn.width / fullest.scale) * (1 - (excess + 1) / heights);
    frame = Math.max(fitting, (least * drawn.width) / drawn.height);
  }
  set("--frame", `${frame}px`);
  for (const option of [...probes, badgeProbe]) option.remove();
  for (const option of shown) option.hidden = false;
  scrollTo(0, scrolled);
  return stacked ? "stacked" : "side_by_side";
}
