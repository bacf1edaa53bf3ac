// Keeps the overview current while it is on screen.

const EVERY_MS = 4000;

// Each form's token is signed anew at every request, which is no change worth showing.
const content = (part) => part.innerHTML.replace(/name="csrf_token" value="[^"]*"/g, "");

async function refresh() {
  const response = await fetch("live");
  if (response.redirected) return location.reload(); // the login has ended
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of fresh.querySelectorAll("[data-live]")) {
    const shown = document.getElementById(part.id);
    if (content(shown) !== content(part)) shown.replaceWith(part);
  }
}

async function keepRefreshing() {
  const stale = document.getElementById("stale");
  try {
    if (!document.hidden) await refresh();
    stale.textContent = "";
  } catch {
    stale.textContent = "The server does not answer, so these figures may be out of date.";
  }
  setTimeout(keepRefreshing, EVERY_MS);
}

setTimeout(keepRefreshing, EVERY_MS);
