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
let turn = Promise.resolve();
function inTurn(action) {
  turn = turn.then(action).catch(() => complain("The server did not answer. Reload to see what was saved."));
}

function complain(text) {
  const notice = Object.assign(document.createElement("div"), { className: "notice failed", textContent: text });
  find("#notices").replaceChildren(notice);
}

function select(row, { focus = true } = {}) {
  if (!row) return;
  selected()?.classList.remove("selected");
  row.classList.add("selected");
  if (focus) row.focus();
  if (find("[data-is-inbox]")) remember("place", { id: row.id, index: rows().indexOf(row) });
}

function move(step) {
  const all = rows();
  select(all[Math.max(0, Math.min(all.length - 1, all.indexOf(selected()) + step))]);
}

// The same row, or else the one that took its place.
function returnTo({ id, index }) {
  const all = rows();
  select(document.getElementById(id) ?? all[Math.min(index, all.length - 1)]);
}

async function load(address, options) {
  const response = await fetch(address, options);
  return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
}

function arrive() {
  const undo = find("#notices [name=mark]");
  if (undo) remember("marks", [...recall("marks", []), { mark: undo.value, id: recall("marked", "") }]);
  if (here()) history.replaceState(null, "", here());
  if (find("[data-is-inbox]")) {
    if (recall("inbox") !== here()) sessionStorage.removeItem("place");
    remember("inbox", here());
    const place = recall("place");
    if (place) returnTo(place);
    else select(rows()[0], { focus: false });
  }
  for (const link of document.querySelectorAll("a[data-inbox]")) link.href = recall("inbox", "/");
}

async function post(address, body) {
  const { response, page } = await load(address, { method: "POST", body });
  if (response.status === 401) return location.reload();
  if (!response.ok) return complain(find("#problem", page)?.textContent ?? response.statusText);

  const place = selected() && { id: selected().id, index: rows().indexOf(selected()) };
  const stays = find("main", page).dataset.here === here();
  if (!stays) history.pushState(null, "", find("main", page).dataset.here);
  document.title = page.title;
  find("#notices").replaceChildren(...find("#notices", page).children);
  // A check's result is not stored, so marking one of its links must not clear it.
  if (!(stays && response.redirected && find("#result"))) {
    for (const part of ["main", ".side nav"]) find(part).replaceWith(find(part, page));
  }
  if (!stays) scrollTo(0, 0);
  find("main").focus({ preventScroll: true });
  arrive();
  if (stays && place) returnTo(place);
}

async function submit(form, button) {
  if (!form.isConnected || (button?.dataset.confirm && !confirm(button.dataset.confirm))) return;
  const fields = new FormData(form, button);
  if ("inbox" in form.dataset) fields.set("back", recall("inbox", "/"));
  const address = form.getAttribute("action");
  if (address === "/marks") remember("marked", `story-${fields.get("id")}`);
  const undone = address === "/marks/undo" && fields.get("mark");
  if (undone) remember("marks", recall("marks", []).filter(({ mark }) => mark !== undone));
  form.setAttribute("aria-busy", "true");
  try {
    await post(address, form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields));
  } finally {
    form.removeAttribute("aria-busy");
  }
}

// Only this tab's own marks, never a colleague's.
async function undo() {
  const marks = recall("marks", []);
  const last = marks.pop();
  if (!last) return complain("Nothing to undo here. Earlier marks are under Marks.");
  remember("marks", marks);
  await post("/marks/undo", new URLSearchParams({ mark: last.mark, back: here() }));
  select(document.getElementById(last.id));
}

// A key presses the control that names it: in the selected row, or else outside any row.
function press(key) {
  const controls = [...document.querySelectorAll("[data-key]")].filter((control) => control.dataset.key === key);
  const rowOf = (control) => control.closest("[data-row]");
  const control = controls.find((it) => rowOf(it) === selected()) ?? controls.find((it) => !rowOf(it));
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

addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post" || "plain" in form.dataset) return;
  event.preventDefault();
  inTurn(() => submit(form, submitter));
});

addEventListener("change", ({ target }) => {
  if (target.matches(".filters select, [data-drop] [type=file]")) target.form.requestSubmit();
});

addEventListener("focusin", ({ target }) => select(target.closest?.("[data-row]"), { focus: false }));
addEventListener("popstate", () => location.hash || location.reload());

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

// Follows a collection or a retraining, and leaves the forms beside it alone.
let polling = false;
setInterval(async () => {
  const live = find("#live[data-busy]");
  if (!live || polling) return;
  polling = true;
  const loaded = await load(here()).catch(() => null);
  polling = false;
  live.replaceWith((loaded && find("#live", loaded.page)) ?? live);
}, POLL_MILLISECONDS);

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
});
