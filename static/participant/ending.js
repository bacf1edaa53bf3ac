// The debrief, withdrawal and the code. Another tab or browser may have withdrawn the answers, so
// the page says that they are saved only just after the server has said so.

import { sleep } from "./connection.js";
import { memory, remember, unlessBlocked } from "./memory.js";
import { config, element, placeExit, show, showing, text } from "./screens.js";
import { call } from "./server.js";

const PATIENCE_MS = 2000;

export function conclude({ participant, can_withdraw: canWithdraw, withdrawn }, ending, fail) {
  const tabs = unlessBlocked(() => new BroadcastChannel(`pairbias ${participant} withdrew`));

  function describe(confirmed) {
    element("outcome").textContent = text[withdrawn ? "withdrawn" : confirmed ? "saved" : "finished"];
    element("reread").hidden = withdrawn;
  }

  function end(confirmed) {
    describe(confirmed);
    element("failed-checks").hidden = ending.outcome !== "failed_checks";
    element("withheld").hidden = !ending.withheld;
    placeExit("withheld", ending);
    show("ending");
  }

  async function askServer() {
    withdrawn ||= (await call("session")).withdrawn;
    if (withdrawn && showing() !== "ending") end(true);
    describe(true);
    return true;
  }

  function refresh() {
    if (!document.hidden && !withdrawn) askServer().catch(fail);
  }

  document.addEventListener("visibilitychange", refresh);
  addEventListener("focus", refresh);
  tabs?.addEventListener("message", () => {
    withdrawn = true;
    end(true);
  });

  element("withdraw").hidden = !canWithdraw;
  element("cannot-withdraw").hidden = canWithdraw;
  element("withdraw").onclick = () => show("withdrawal");
  element("keep").onclick = element("reread").onclick = () => show("debrief");
  element("finish").onclick = async () => {
    // Only the first time, so that the Back button can leave the recruiter's site.
    const leaving = ending.redirect && !memory.debriefed && !config.preview;
    remember({ debriefed: true });
    // The code has been earned, and is not kept back because the server is away.
    end(await Promise.race([askServer().catch(() => false), sleep(PATIENCE_MS)]));
    if (leaving) location.assign(ending.redirect);
  };
  element("confirm-withdrawal").onclick = () => {
    element("confirm-withdrawal").disabled = element("keep").disabled = true;
    call("withdrawal", {}).then(() => {
      withdrawn = true;
      tabs?.postMessage("withdrew");
      end(true);
    }, fail);
  };

  if (withdrawn || memory.debriefed) end(true);
  else show("debrief");
}
