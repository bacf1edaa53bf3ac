// Keeps the overview current while it is on screen.

const EVERY_MS = 4000;
const PATIENCE_MS = 8000;
const FOCUSABLE = "a, button, [tabindex]";

// Each form's token is signed anew at every request, which is no change worth showing.
const content = (part) => part.innerHTML.replace(/name="csrf_token" value="[^"]*"/g, "");

/** Swap in a changed part, and leave the reader where they were within it. */
function replace(shown, part) {
  const scrolled = [...shown.querySelectorAll(".scrolls")].map((table) => table.scrollLeft);
  const focused = [...shown.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  shown.replaceWith(part);
  part.querySelectorAll(".scrolls").forEach((table, index) => (table.scrollLeft = scrolled[index]));
  part.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
}

async function refresh() {
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(), PATIENCE_MS);
  const response = await fetch("live", { signal: timeout.signal });
  if (response.redirected) return location.reload(); // the login has ended
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of fresh.querySelectorAll("[data-live]")) {
    const shown = document.getElementById(part.id);
    if (content(shown) !== content(part)) replace(shown, part);
  }
}

async function keepRefreshing() {
  const stale = document.getElementById("stale");
  try {
    if (!document.hidden) {
      await refresh();
      stale.textContent = "";
    }
  } catch {
    stale.textContent = "The server does not answer, so these figures may be out of date.";
  }
  setTimeout(keepRefreshing, EVERY_MS);
}

setTimeout(keepRefreshing, EVERY_MS);
