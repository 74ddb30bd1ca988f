// Adds keys, undo, and forms that do not lose your place. Every page also works without this.
"use strict";

const POLL_MILLISECONDS = 1000;
const root = document.documentElement;
const find = (selector, within = document) => within.querySelector(selector);
const rows = () => [...document.querySelectorAll("[data-row]")];
const selected = () => find("[data-row].selected");
const here = () => find("main").dataset.here;
const recall = (name, otherwise) => JSON.parse(sessionStorage.getItem(name)) ?? otherwise;
const remember = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

// Keys and forms take turns, so a quick "e e e" marks three stories and not one of them three times.
// What waits behind a failure is dropped, since it was typed for a page that did not come about.
let turn = Promise.resolve();
let failures = 0;
function inTurn(action) {
  const failuresThen = failures;
  turn = turn
    .then(() => failures === failuresThen && action())
    .catch(() => complain("The server did not answer. Reload to see what was saved."));
}

function complain(text) {
  failures += 1;
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const notice = element("div", { className: "notice failed" });
  const close = element("a", { className: "close", href: here(), textContent: "×", ariaLabel: "Close this notice" });
  notice.append(element("div", { textContent: text }), close);
  find("#notices").replaceChildren(notice);
}

// The selection

function select(row, { focus = true } = {}) {
  if (!row) return;
  selected()?.classList.remove("selected");
  row.classList.add("selected");
  if (focus) row.focus();
  remember(`place ${here()}`, { id: row.id, list: rows().map(({ id }) => id) });
}

function move(step) {
  const all = rows();
  select(all[Math.max(0, Math.min(all.length - 1, all.indexOf(selected()) + step))]);
}

// The same row, or else the first that is left of those after it. Its index would skip rows if others have gone.
function rowAt({ id, list }) {
  const at = list.indexOf(id);
  const firstLeft = (ids) => ids.map((id) => document.getElementById(id)).find(Boolean);
  const before = firstLeft(list.slice(0, at).reverse());
  const all = rows();
  return firstLeft(list.slice(at)) ?? all[all.indexOf(before) + 1] ?? before;
}

function isInSight(row) {
  const { top, bottom } = row.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function arrive({ focus = true } = {}) {
  if (here()) history.replaceState(null, "", here());
  const place = recall(`place ${here()}`);
  if (place && !find("#result")) select(rowAt(place), { focus });
  if (find("[data-is-inbox]")) {
    remember("inbox", here());
    if (!place) select(rows()[0], { focus: false });
  }
  for (const link of document.querySelectorAll("a[data-inbox]")) link.href = recall("inbox", "/");
}

// Forms

async function load(address, options) {
  const response = await fetch(address, options);
  return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
}

function showNotices(page) {
  find("#notices").replaceChildren(...find("#notices", page).children);
  if (find("#notices .failed")) failures += 1;
}

// A check is not stored, so it is made again when one of its links has been marked.
let lastCheck = null;
async function checkAgain() {
  const id = selected()?.id;
  const { response, page } = await load("/check", { method: "POST", body: lastCheck });
  find("#result").replaceChildren(...(response.ok ? find("#result", page).children : []));
  select(document.getElementById(id));
}

// Returns whether the server dealt with the form, even if only to say that the page was out of date.
async function post(address, body) {
  const { response, page } = await load(address, { method: "POST", body });
  if (response.status === 401) location.reload();
  else if (!response.ok) complain(find("#problem", page)?.textContent ?? response.statusText);
  if (!response.ok) return false;

  showNotices(page);
  const stays = find("main", page).dataset.here === here();
  if (stays && lastCheck && address !== "/check") {
    await checkAgain();
    return true;
  }
  const hadRowInFocus = selected()?.contains(document.activeElement) ?? false;
  if (!stays) history.pushState(null, "", find("main", page).dataset.here);
  document.title = page.title;
  for (const part of ["main", ".daily", ".more"]) find(part).replaceWith(find(part, page));
  if (!stays) scrollTo(0, 0);
  find("main").focus({ preventScroll: true });
  arrive({ focus: !stays || hadRowInFocus || !!find("[data-is-inbox]") });
  return true;
}

async function submit(form, button) {
  if (!form.isConnected || (button?.dataset.confirm && !confirm(button.dataset.confirm))) return;
  const fields = new FormData(form, button);
  if ("inbox" in form.dataset) fields.set("next", recall("inbox", "/"));
  const address = form.getAttribute("action");
  const row = form.closest("[data-row]")?.id ?? `story-${fields.get("id")}`;
  if (address === "/check") {
    // Neither an earlier answer nor a refused file may stand in for what is checked next.
    find("#result").replaceChildren();
    find("[type=file]", form).value = "";
    lastCheck = fields;
  }
  form.setAttribute("aria-busy", "true");
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
  const isDone = await post(address, body).finally(() => form.removeAttribute("aria-busy"));
  const made = isDone && address === "/marks" && find("#notices [name=mark]");
  if (made) remember("marks", [...recall("marks", []), { mark: made.value, row }]);
  if (isDone && address === "/marks/undo") forgetMark(fields.get("mark"));
}

function forgetMark(number) {
  remember("marks", recall("marks", []).filter(({ mark }) => mark !== number));
}

// Only this tab's own marks, never a colleague's. One that could not be undone stays the next to be.
async function undo() {
  const last = recall("marks", []).at(-1);
  if (!last) return complain("Nothing to undo here. Earlier marks are under Marks.");
  if (!(await post("/marks/undo", new URLSearchParams({ mark: last.mark, back: here() })))) return;
  forgetMark(last.mark);
  select(document.getElementById(last.row));
}

// Keys

// A key presses the control that names it: in the selected row, or else outside any row.
function press(key) {
  const controls = [...document.querySelectorAll("[data-key]")].filter((control) => control.dataset.key === key);
  const rowOf = (control) => control.closest("[data-row]");
  const inRow = controls.find((control) => selected() && rowOf(control) === selected());
  // A row that is out of sight is shown first, and marked only by the next key.
  if (inRow && !isInSight(selected())) return selected().scrollIntoView({ block: "center" });
  const control = inRow ?? controls.find((control) => !rowOf(control));
  return control?.form ? submit(control.form, control) : control?.click();
}

const COMMANDS = {
  j: () => move(1),
  k: () => move(-1),
  u: undo,
  i: () => location.assign(recall("inbox", "/")),
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.matches("input, textarea, select")) {
    if (key === "Escape") target.blur();
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) target.form.requestSubmit();
  } else if (event.ctrlKey || event.metaKey || event.altKey) {
    return;
  } else if (key === "/" && find("[type=search]")) {
    event.preventDefault();
    find("[type=search]").select();
  } else if (key === "Escape") {
    find("#notices").replaceChildren();
  } else if (key === "Enter" && !target.closest("a, button, summary")) {
    inTurn(() => press("o"));
  } else if (key.length === 1 && (!event.repeat || "jk".includes(key))) {
    inTurn(COMMANDS[key] ?? (() => press(key)));
  }
});

// The pointer

addEventListener("click", (event) => {
  // By the second click of a double click, another row's button may be under the pointer.
  if (event.detail > 1 && event.target.closest("form button")) event.preventDefault();
  if (event.target.closest(".notice .close")) {
    event.preventDefault();
    find("#notices").replaceChildren();
  }
});

addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post" || "plain" in form.dataset) return;
  event.preventDefault();
  inTurn(() => submit(form, submitter));
});

addEventListener("change", ({ target }) => {
  if (target.matches(".filters :is(select, [type=checkbox]), [data-drop] [type=file]")) target.form.requestSubmit();
});

addEventListener("focusin", ({ target }) => select(target.closest?.("[data-row]"), { focus: false }));

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    const input = find("[data-drop] [type=file]");
    if (!input || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    root.classList.toggle("dropping", type === "dragover");
    if (type !== "drop") return;
    if (event.dataTransfer.files.length > 1) return complain("Drop one file at a time.");
    input.files = event.dataTransfer.files;
    input.form.requestSubmit();
  });
}

// Back must show the desk as it is now, under filters that say what the list holds.
addEventListener("popstate", () => location.hash || location.reload());
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) location.reload();
  for (const form of document.querySelectorAll("form.filters")) form.reset();
});

// Follows a collection or a retraining. Only text is replaced, so that no click or focus is lost.
async function follow() {
  const live = find("#live[data-busy]");
  const loaded = live && (await load(here()).catch(() => null));
  const fresh = loaded && find("#live", loaded.page);
  if (fresh && live.isConnected) {
    for (const part of live.querySelectorAll("[data-live]")) {
      const next = loaded.page.getElementById(part.id);
      if (next && !next.isEqualNode(part)) part.replaceChildren(...next.childNodes);
    }
    live.toggleAttribute("data-busy", "busy" in fresh.dataset);
    if (!("busy" in fresh.dataset || "keepsControls" in live.dataset)) live.replaceWith(fresh);
    if (find(".notice", loaded.page)) showNotices(loaded.page);
  }
  setTimeout(follow, POLL_MILLISECONDS);
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = localStorage.theme = theme === system ? "" : theme;
}

// Before the first paint, so that no page flashes in the other theme.
root.dataset.theme = localStorage.theme ?? "";
root.classList.add("scripts");
addEventListener("DOMContentLoaded", () => {
  find("#theme").addEventListener("click", switchTheme);
  arrive();
  setTimeout(follow, POLL_MILLISECONDS);
});
