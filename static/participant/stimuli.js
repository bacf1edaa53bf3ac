// Pictures, texts and clips are loaded ahead of the participant, in the order of the questions.

import { Refusal, persist, willPass } from "./connection.js";
import { config, create, text } from "./screens.js";

// Pictures and texts are loaded to the last question. Clips are too large for that.
const CLIPS_AHEAD = 5;

const loaded = new Map();

export const isClip = ({ medium }) => medium === "audio" || medium === "video";
const partsOf = ({ prompt, options }) => [...prompt, ...options].filter(({ url }) => url);

async function fetchOrRefuse(url, type) {
  const response = await fetch(url);
  if (!response.ok && !willPass(response)) throw new Refusal("missing");
  // Anything else, such as a captive portal's page, counts as a lost connection.
  if (!response.ok || !response.headers.get("Content-Type")?.startsWith(type)) throw new Error(url);
  return response;
}

function loadPicture(src) {
  return new Promise((resolve, reject) => {
    const image = Object.assign(new Image(), { alt: "", decoding: "sync", onerror: reject, src });
    image.onload = () => resolve(image);
  });
}

const LOADERS = {
  async picture(url) {
    try {
      return await loadPicture(url);
    } catch {
      // A picture does not say why it failed. If its bytes do arrive, it is damaged.
      await (await fetchOrRefuse(url, "image/")).blob();
      return loadPicture(url).catch(() => Promise.reject(new Refusal("missing")));
    }
  },
  text: async (url) => (await (await fetchOrRefuse(url, "application/json")).json()).html,
  // The whole clip is fetched first, so that neither option ever stalls.
  audio: async (url) => (await fetchOrRefuse(url, "audio/")).blob(),
  video: async (url) => (await fetchOrRefuse(url, "video/")).blob(),
};

function load({ medium, url }) {
  if (!loaded.has(url)) loaded.set(url, persist(() => LOADERS[medium](config.api + url)));
  return loaded.get(url);
}

let latest;

/** Load what `questions` show, one question at a time, so that the nearest has all the bandwidth. */
export async function loadAhead(questions) {
  latest = questions;
  const near = new Set(questions.slice(0, CLIPS_AHEAD).flatMap(partsOf).map(({ url }) => url));
  for (const [url, content] of loaded) {
    if (!near.has(url)) content.then((blob) => blob instanceof Blob && loaded.delete(url), () => {});
  }
  for (const question of questions) {
    const wanted = partsOf(question).filter((part) => !isClip(part) || near.has(part.url));
    // A file that is missing stops the study at its own question, and no sooner.
    await Promise.allSettled(wanted.map(load));
    if (latest !== questions) return;
  }
}

async function player(medium, blob) {
  const clip = create(medium, "", { controls: true, playsInline: true, preload: "auto" });
  clip.setAttribute("controlslist", "nodownload noplaybackrate");
  clip.src = URL.createObjectURL(blob);
  await new Promise((resolve, reject) => {
    const giveUp = () => reject(new Refusal("unplayable"));
    // Where it lacks a codec, WebKit reports a clip of no length instead of an error.
    clip.onloadeddata = () => (clip.duration === 0 ? giveUp() : resolve());
    clip.onerror = giveUp;
    setTimeout(resolve, 2000); // some phones load nothing until play is pressed
  });
  return clip;
}

/** Resolves to an element that shows a stimulus and is ready to be painted, or to null. */
export async function present(part) {
  if (!part.url) return null;
  const content = await load(part);
  if (isClip(part)) return player(part.medium, content);
  if (part.medium === "text") {
    // The server has rendered the Markdown, and escaped whatever HTML it held.
    if (content) return create("div", "prose", { innerHTML: content, dir: "auto" });
    return create("div", "prose muted", { textContent: text.empty });
  }
  // A browser that is short of memory may refuse to decode now, and then does so as it paints.
  const image = content.cloneNode();
  await image.decode().catch(() => {});
  return image.naturalWidth || !content.naturalWidth ? image : content;
}

export function release(clip) {
  clip.pause();
  URL.revokeObjectURL(clip.src);
}
