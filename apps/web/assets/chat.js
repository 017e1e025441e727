// The chat: adds events as they come and as the person scrolls, and makes the composer quick to use.

import { go, load, report, updater } from "./console.js";
import { morph } from "./morph.js";

/** What the person has typed and not sent, by narrative. */
const drafts = new Map();
let isAtEnd = true;
let scrolledTo = 0;
let sent = "";
/** The server's count of erasures when the stalest of the events on the page was read. */
let erasures = 0;

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
function part(selector, within = document) {
  return /** @type {HTMLElement?} */ (within.querySelector(`#chat > ${selector}`));
}

const field = () => /** @type {HTMLTextAreaElement?} */ (part("#composer #text"));
const picker = () => /** @type {HTMLInputElement?} */ (part("#composer #file"));
const toEnd = () => scrollTo(0, document.documentElement.scrollHeight);
/** @param {ParentNode} page */
const erasuresOf = (page) => Number(page.querySelector("#chat")?.getAttribute("data-erasures"));
/** @param {Element | null | undefined} event */
const seqOf = (event) => Number(event?.getAttribute("data-seq") ?? 0);

const ends = new IntersectionObserver(
  (seen) => {
    for (const { isIntersecting, target } of seen) if (isIntersecting) extend(target).catch(report);
  },
  { rootMargin: "400px" },
);

// New events and late pictures both make the list grow.
const growth = new ResizeObserver(() => isAtEnd && part("#events") && toEnd());

/**
 * Replaces the link "Earlier" or "Later" with the events that it leads to.
 * @param {Element} link
 */
async function extend(link) {
  ends.unobserve(link);
  try {
    add(await load(link.getAttribute("href") ?? ""), link.id === "earlier" ? "earlier" : "later");
  } catch (error) {
    if (link.isConnected) setTimeout(() => ends.observe(link), 1000);
    throw error;
  }
}

/**
 * @param {DocumentFragment} fresh
 * @param {"earlier" | "later"} end
 */
function add(fresh, end) {
  const [events, arrived, link] = [part("#events"), part("#events", fresh), part(`#${end}`, fresh)];
  if (!events || !arrived) return;
  erasures = Math.min(erasures, erasuresOf(fresh));
  const news = [...arrived.children].filter((event) => !events.children.namedItem(event.id));
  const fixed = events.firstElementChild;
  const before = fixed?.getBoundingClientRect().top ?? 0;
  part(`#${end}`)?.remove();
  if (end === "earlier") events.prepend(...news);
  else events.append(...news);
  if (link) {
    events.insertAdjacentElement(end === "earlier" ? "beforebegin" : "afterend", link);
    ends.observe(link);
  }
  scrollBy(0, (fixed?.getBoundingClientRect().top ?? 0) - before);
  if (isAtEnd) toEnd();
}

/**
 * Reads the events on the page again, a run at a time, since some may have been redacted or pruned.
 * @param {Element} events
 */
async function reread(events) {
  const shown = [...events.children];
  while (shown.length) {
    const fresh = await load(`${location.pathname}?after=${seqOf(shown[0]) - 1}`);
    if (!part("#events", fresh)) throw new Error("The events cannot be read again.");
    const reached = part("#later", fresh) ? seqOf(part("#events > :last-child", fresh)) : Infinity;
    for (const old of shown.splice(0, shown.filter((event) => seqOf(event) <= reached).length)) {
      const now = part(`#events > #${old.id}`, fresh);
      if (now) morph(old, now);
      else old.remove();
    }
  }
}

/** @param {DocumentFragment} fresh */
async function catchUp(fresh) {
  document.querySelector("main")?.setAttribute("data-live", fresh.querySelector("main")?.dataset.live ?? "");
  for (const selector of ["#masthead", "#composer #presence"]) {
    const [old, now] = [part(selector), part(selector, fresh)];
    if (old && now) morph(old, now);
  }
  if (!part("#later")) add(fresh, "later");
  const [events, before] = [part("#events"), erasures];
  if (!events || !part("#events", fresh) || erasuresOf(fresh) === before) return;
  erasures = erasuresOf(fresh);
  await reread(events).catch((error) => {
    erasures = before;
    throw error;
  });
}

document.addEventListener("drawn", (event) => {
  if (!(event instanceof CustomEvent && event.detail)) return;
  ends.disconnect();
  growth.disconnect();
  const [events, text] = [part("#events"), field()];
  if (!events || !text) return;
  const address = events.parentElement?.dataset.address;
  const last = () => (part("#later") ? Number.MAX_SAFE_INTEGER : seqOf(events.lastElementChild));
  updater.address = () => `${address}?after=${last()}`;
  updater.draw = catchUp;
  erasures = erasuresOf(document);
  text.value = drafts.get(location.pathname) ?? "";
  isAtEnd = !location.search;
  if (isAtEnd) toEnd();
  scrolledTo = scrollY;
  if (isAtEnd && matchMedia("(pointer: fine)").matches) text.focus({ preventScroll: true });
  growth.observe(events);
  for (const link of [part("#earlier"), part("#later")]) if (link) ends.observe(link);
});

addEventListener("scroll", () => {
  // A picture may load between a scroll to the end and this event, so only going up leaves the end.
  const stays = isAtEnd && scrollY >= scrolledTo;
  const isNear = document.documentElement.scrollHeight - scrollY - innerHeight < 80;
  isAtEnd = !!part("#events") && !part("#later") && (stays || isNear);
  scrolledTo = scrollY;
});

function listAttached() {
  part("#composer #attached")?.replaceChildren([...(picker()?.files ?? [])].map((file) => file.name).join(", "));
}

/**
 * @param {Event} event
 * @param {DataTransfer?} brought
 */
function attach(event, brought) {
  const [input, all] = [picker(), new DataTransfer()];
  if (!input || !brought?.files.length) return;
  event.preventDefault();
  for (const file of [...(input.files ?? []), ...brought.files]) all.items.add(file);
  input.files = all.files;
  listAttached();
}

document.addEventListener("paste", (event) => attach(event, event.clipboardData));
document.addEventListener("drop", (event) => attach(event, event.dataTransfer));
document.addEventListener("dragover", (event) => {
  if (picker()) event.preventDefault();
});
document.addEventListener("input", ({ target }) => {
  if (target === picker()) listAttached();
  if (target === field()) drafts.set(location.pathname, field()?.value);
});

document.addEventListener("keydown", (event) => {
  const sends =
    event.key === "Enter" && !event.shiftKey && !event.isComposing && !matchMedia("(pointer: coarse)").matches;
  if (!sends || event.target !== field()) return;
  event.preventDefault();
  if (field()?.value.trim() || picker()?.files?.length) field()?.form?.requestSubmit();
});

document.addEventListener("formdata", ({ target }) => {
  if (target === part("#composer")) sent = field()?.value ?? "";
});

// The form is reset once its message has been stored.
document.addEventListener("reset", ({ target }) => {
  if (target !== part("#composer")) return;
  // What was typed while it was on its way is the start of the next.
  const text = field();
  const rest = text?.value.startsWith(sent) ? text.value.slice(sent.length) : "";
  drafts.set(location.pathname, rest);
  queueMicrotask(() => text?.setRangeText(rest, 0, text.value.length, "end"));
  part("#composer #attached")?.replaceChildren();
  isAtEnd = true;
  if (part("#later")) go(location.pathname);
});
