// Every picture is loaded before the first question, so that no question waits for the network.

import { persist } from "./connection.js";

function load(src) {
  return new Promise((resolve, reject) => {
    const image = Object.assign(new Image(), { alt: "", decoding: "sync", onerror: reject, src });
    image.onload = () => resolve(image);
  });
}

/** Resolves to a map from item id to image. `onProgress` gets the share that has arrived. */
export async function preload(trials, items, onProgress) {
  const ids = new Set(trials.flatMap((trial) => [trial.left, trial.right]));
  const wanted = [...ids].filter((id) => items[id].picture);
  const pictures = new Map();
  await Promise.all(
    wanted.map(async (id) => {
      pictures.set(id, await persist(() => load(items[id].picture)));
      onProgress(pictures.size / wanted.length);
    }),
  );
  return pictures;
}

/** The median ratio of width to height: one frame for all, which suits portraits and banners alike. */
export function typicalShape(pictures) {
  const shapes = [...pictures.values()]
    .map((image) => image.naturalWidth / image.naturalHeight || 1)
    .sort((a, b) => a - b);
  return Math.min(Math.max(shapes[shapes.length >> 1] ?? 1, 0.5), 2.5);
}
