// The secret. It is kept in this origin's storage, which no other port and no sandboxed frame can read.

const KEY = "backchannel-key";

/** Takes the secret from the link that was opened, and out of the address bar. */
export async function enter() {
  const link = new URLSearchParams(location.hash.slice(1));
  const [key, ticket] = [link.get("key"), link.get("ticket")];
  if (!key && !ticket) return;
  history.replaceState(null, "", location.pathname + location.search);
  const headers = { Authorization: key ? `Bearer ${key}` : `Ticket ${ticket}` };
  // The key of an earlier run must not replace one that works.
  const response = await fetch("/changes", { method: key ? "HEAD" : "POST", headers });
  if (response.ok) localStorage.setItem(KEY, key ?? (await response.text()));
}

/**
 * Fetches from the console, with the secret.
 * @param {string} address
 * @param {RequestInit} [options]
 */
export async function request(address, options) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(KEY)}` };
  if (new URL(address, location.href).origin !== location.origin) throw new Error(`${address} is not the console`);
  const response = await fetch(address, { ...options, headers, redirect: "error" }).catch((error) => {
    if (!options?.signal?.aborted) element("offline").hidden = false;
    throw error;
  });
  element("locked").hidden = response.status !== 401;
  element("offline").hidden = true;
  return response;
}

/**
 * A part of the empty page that the server starts every visit with.
 * @param {string} id
 */
export function element(id) {
  return /** @type {HTMLElement} */ (document.querySelector(`body > #${id}`));
}
