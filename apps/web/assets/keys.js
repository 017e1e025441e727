// Shortcuts: "/" searches, "g" and a letter goes to a section, and Escape leaves a field.

import { go } from "./console.js";

let previous = "";

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const follows = previous;
  previous = "";
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target instanceof Element && target.closest("input, textarea, select")) {
    if (key === "Escape" && !target.closest("[popover]"))
      document.querySelector("main")?.focus({ preventScroll: true });
    return;
  }
  previous = key;
  const link = follows === "g" && document.querySelector(`.rail [data-key="${CSS.escape(key)}"]`);
  const address = link ? link.getAttribute("href") : key === "/" && "/search";
  if (!address) return;
  event.preventDefault();
  go(address);
});
