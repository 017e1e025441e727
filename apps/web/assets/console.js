// Shows the server's pages: follows links, posts forms, and draws the page again when it has changed.
// After each drawing, `document` gets the event "drawn", whose detail says whether the page is a new one.

import { morph } from "./morph.js";
import { element, enter, request } from "./session.js";

const app = element("app");
let visit = new AbortController();
let shown = "";
let toastTimer = 0;

/** Set by a page that can bring itself up to date more cheaply: the address to fetch, and what to do with it. */
export const updater = {
  address: () => shown,
  /** @type {(fresh: DocumentFragment) => void | Promise<void>} */
  draw: (fresh) => morph(app, fresh),
};
const usual = { ...updater };

/**
 * @param {string} text
 * @param {boolean} [failed]
 */
export function toast(text, failed = false) {
  const box = element("toast");
  // Showing it anew puts it above any form that has opened since.
  box.togglePopover(false);
  box.togglePopover(true);
  box.textContent = text;
  box.classList.toggle("failed", failed);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.togglePopover(false), failed ? 9000 : 3500);
}

/**
 * Fetches a page. A refusal is thrown, in the server's words.
 * @param {string} address
 */
export async function load(address) {
  const { signal } = visit;
  const response = await request(address, { signal });
  const text = await response.text();
  signal.throwIfAborted();
  if (!response.headers.get("Content-Type")?.startsWith("text/html")) throw new Error(text);
  const template = document.createElement("template");
  template.innerHTML = text;
  return template.content;
}

/** @param {unknown} error */
export function report(error) {
  const isExplained = !element("locked").hidden || !element("offline").hidden;
  if (error instanceof Error && error.name !== "AbortError" && !isExplained) toast(error.message, true);
}

/** @param {boolean} isNew */
function drawn(isNew) {
  document.title = app.querySelector("main")?.dataset.title ?? "Backchannel";
  document.dispatchEvent(new CustomEvent("drawn", { detail: isNew }));
}

/** Drops whatever the page was waiting for. */
function interrupt() {
  visit.abort();
  visit = new AbortController();
}

/** The element that the address's fragment names. */
function anchored() {
  const name = new URLSearchParams(`id=${location.hash.slice(1)}`).get("id");
  return name ? document.getElementById(name) : null;
}

/** Shows the page of the address bar. */
async function show() {
  interrupt();
  const address = location.pathname + location.search;
  const fresh = await load(address);
  const focused = document.activeElement?.closest("main form") && document.activeElement.id;
  shown = address;
  Object.assign(updater, usual);
  app.replaceChildren(fresh);
  const next = (focused && document.getElementById(focused)) || app.querySelector("[autofocus]");
  (next instanceof HTMLElement ? next : app.querySelector("main"))?.focus({ preventScroll: true });
  scrollTo(0, history.state?.scroll ?? 0);
  const target = !history.state && (anchored() ?? app.querySelector(".marked"));
  if (target instanceof HTMLElement) {
    // Tab goes on from there, and not from the top of the page.
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  }
  drawn(true);
  follow(false);
}

/**
 * Keeps the page up to date for as long as it is in view.
 * @param {boolean} isStale
 */
async function follow(isStale) {
  const { signal } = visit;
  for (let stale = isStale; !signal.aborted && !document.hidden; stale = false) {
    const live = app.querySelector("main")?.dataset.live;
    if (!stale && !live) return;
    try {
      if (!stale && !(await request(`/changes?${live}`, { signal })).ok) return;
      const begun = performance.now();
      await updater.draw(await load(updater.address()));
      drawn(false);
      // Under a flood of changes, rest as long as the drawing took.
      await pause(Math.min(performance.now() - begun, 1000));
    } catch (error) {
      report(error);
      await pause(2000);
    }
  }
}

/** @param {number} milliseconds */
function pause(milliseconds) {
  return new Promise((resume) => setTimeout(resume, milliseconds));
}

/** Draws the page again now. */
export function refresh() {
  if (shown !== location.pathname + location.search) return show().catch(report);
  interrupt();
  return follow(true);
}

/** @param {string} address */
export function go(address) {
  const isElsewhere = new URL(address, location.href).href !== location.href;
  history.replaceState(isElsewhere ? { scroll: scrollY } : null, "");
  if (isElsewhere) history.pushState(null, "", address);
  return show().catch(report);
}

/**
 * Acts as the person, and shows what came of it. Returns whether it was done.
 * @param {string} address
 * @param {URLSearchParams | FormData} body
 * @param {HTMLFormElement} [form] cleared if it was
 */
export async function post(address, body, form) {
  try {
    const response = await request(address, { method: "POST", body });
    // A refusal starts with the name of the argument, which is not what the form calls it.
    if (!response.ok) throw new Error((await response.text()).replace(/^`\w+`: /, ""));
    /** @type {{notice: string | null, go: string | null}} */
    const done = await response.json();
    // A field named "reset" would hide the form's own method.
    if (form) HTMLFormElement.prototype.reset.call(form);
    if (done.notice) toast(done.notice);
    if (done.go) go(done.go);
    else refresh();
    return true;
  } catch (error) {
    report(error);
    return false;
  }
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  const question = event.submitter?.dataset.confirm;
  if (form.ariaBusy === "true" || (question && !confirm(question))) return;
  const data = new FormData(form, event.submitter);
  const fields = new URLSearchParams([...data].filter(([, value]) => value).map(([name, value]) => [name, `${value}`]));
  const action = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.pathname;
  if (form.getAttribute("method") !== "post") return go(fields.size ? `${action}?${fields}` : action);
  form.ariaBusy = "true";
  await post(action, form.enctype === "multipart/form-data" ? data : fields, form);
  form.ariaBusy = null;
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof Element)
    /** @type {HTMLFormElement?} */ (target.closest("form[data-instant]"))?.requestSubmit();
});

document.addEventListener("click", (event) => {
  const href =
    event.target instanceof Element && event.target.closest("a:not([target], [download])")?.getAttribute("href");
  if (!href || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const link = new URL(href, location.href);
  if (href.startsWith("#") || link.origin !== location.origin || link.pathname.startsWith("/open/")) return;
  event.preventDefault();
  go(link.href);
});

document.addEventListener("visibilitychange", () => (document.hidden ? interrupt() : refresh()));

addEventListener("popstate", async () => {
  const isLink = /^#(key|ticket)=/.test(location.hash);
  await enter();
  if (isLink || shown !== location.pathname + location.search) show().catch(report);
});

history.scrollRestoration = "manual";
enter().then(show).catch(report);
