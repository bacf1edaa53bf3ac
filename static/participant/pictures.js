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

/** One frame's ratio of width to height for all: tall for portraits, square for an even mix. */
export function typicalShape(pictures) {
  let logSum = 0;
  for (const image of pictures.values()) {
    logSum += Math.log(image.naturalWidth / image.naturalHeight || 1);
  }
  return Math.min(Math.max(Math.exp(logSum / pictures.size || 0), 0.5), 2.5);
}
