// Starts the page, or says why it cannot start. Any browser must be able to read this file, so it
// keeps to the JavaScript of 2009.

(function () {
  var element = function (id) { return document.getElementById(id); };

  function giveUp(reason) {
    element("waiting").style.display = "none";
    element(reason).removeAttribute("hidden");
  }

  // Of all that the page uses, these two came last: in Chrome 92, Firefox 98 and Safari 15.4.
  if (!Array.prototype.at || !window.HTMLDialogElement) return giveUp("old-browser");

  function failed() { giveUp("not-loaded"); }

  // Without its styles the page would work, and show the options in a way that nobody chose.
  var styles = getComputedStyle(element("pair"));
  if (!styles.getPropertyValue("--paper") || !styles.getPropertyValue("--gap")) return failed();

  var main = document.createElement("script");
  main.type = "module";
  main.src = document.currentScript.dataset.main;
  main.onerror = failed;
  addEventListener("error", failed);
  document.head.appendChild(main);
})();
