// Keeps the served page current, and moves through its grid by the arrow keys.

const EVERY_MS = 5000;
const TIMEOUT_MS = 20000;
const SQUARES = "td[tabindex]";
/** @type {Record<string, [number, number] | undefined>} */
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/**
 * Whether a node can stand for a fresh one, and so keep its focus, its scrolling and whatever was typed or opened.
 * @param {Node} old @param {Node} fresh @returns {boolean}
 */
function isSame(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) return old.isEqualNode(fresh);
  return old.tagName === fresh.tagName && ["id", "value"].every((key) => old.getAttribute(key) === fresh.getAttribute(key));
}

/** @param {Element} old @param {Element} fresh @returns {void} */
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  let place = old.firstChild;
  for (const child of Array.from(fresh.childNodes)) {
    // What has an id is kept even if something before it has come or gone.
    const named = child instanceof Element && child.id ? old.children.namedItem(child.id) : undefined;
    while (named && place && place !== named) place = discard(place);
    if (place && isSame(place, child)) {
      if (place instanceof Element && child instanceof Element) update(place, child);
      place = place.nextSibling;
    } else {
      old.insertBefore(child, place);
      if (place && !(place instanceof Element && place.id)) place = discard(place);
    }
  }
  while (place) place = discard(place);
}

/** @param {ChildNode} node @returns {ChildNode | null} the next */
function discard(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

/**
 * Gives the time in the reader's zone, and leaves each table of the grid one stop for the tab key.
 * @returns {void}
 */
function adapt() {
  const time = document.querySelector("time");
  if (time) time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });
  for (const table of document.querySelectorAll(".grid")) {
    const stop = table.querySelector("td:focus") ?? table.querySelector(SQUARES);
    for (const square of table.querySelectorAll(SQUARES)) square.setAttribute("tabindex", square === stop ? "0" : "-1");
  }
}

/** @returns {Promise<void>} */
async function refresh() {
  let trouble = "";
  try {
    // The address may hold a password, which fetch refuses.
    const reply = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
    const main = document.querySelector("main");
    if (reply.status >= 400 && reply.status < 500) return location.reload();
    if (reply.ok && fresh && main) update(main, fresh);
    else trouble = "The daemon could not make the page";
    adapt();
  } catch {
    trouble = "The daemon is not answering";
  }
  const notice = document.getElementById("stale");
  if (notice) notice.textContent = trouble && `${trouble}, so this is as it was at the time above. It keeps trying.`;
}

/** @param {KeyboardEvent} event @returns {void} */
function move(event) {
  const [square, step] = [event.target, STEPS[event.key]];
  if (!step || event.altKey || !(square instanceof HTMLTableCellElement)) return;
  const [row, rows] = [square.closest("tr"), square.closest("table")?.rows];
  if (!row || !rows) return;
  event.preventDefault();
  for (let distance = 1; ; distance++) {
    const next = rows.item(row.rowIndex + distance * step[0])?.cells.item(square.cellIndex + distance * step[1]);
    if (!next) return;
    if (next.matches(SQUARES)) {
      next.focus();
      return adapt();
    }
  }
}

adapt();
document.addEventListener("keydown", move);
for (;;) {
  await new Promise((wake) => {
    setTimeout(wake, EVERY_MS);
    document.onvisibilitychange = wake;
  });
  if (!document.hidden) await refresh();
}
