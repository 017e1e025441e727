// Runs inside a card's sandbox: starts the builders that its script has pushed, and reports its height.

{
  /** @type {{inits: (() => void)[]}} */
  const desk = { inits: [] };
  Object.assign(globalThis, { DESK: desk });

  addEventListener("DOMContentLoaded", () => {
    const page = document.documentElement;
    new ResizeObserver(() => parent.postMessage(Math.ceil(page.getBoundingClientRect().height), "*")).observe(page);
    // Each in a task of its own, so that one that throws stops no other.
    for (const build of desk.inits) queueMicrotask(build);
  });
}
