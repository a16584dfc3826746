// Keeps a page in step with the files, and labels by keyboard. All markup comes from the server, escaped.
"use strict";

const one = selector => document.querySelector(selector);
const all = selector => [...document.querySelectorAll(selector)];

// Actions run in turn, so that a key pressed early acts on what the one before it left.
let turn = Promise.resolve(), leaving = false;
const inTurn = action => turn = turn.then(() => leaving || action()).catch(error => say(error.message, "bad"));

function say(text, tone = "good") {
  if (one("#status")) Object.assign(one("#status"), { textContent: text, className: tone });
}

function go(address, message) {
  leaving = true;
  sessionStorage.message = message;
  location.assign(address);
}

// A slow part keeps its old content until the new has come, and is asked for once at a time.
async function load(part) {
  part.stale = true;
  if (part.hasAttribute("aria-busy") || part.closest("details:not([open])")) return;
  part.setAttribute("aria-busy", "true");
  try {
    while (part.stale) {
      part.stale = false;
      part.innerHTML = await (await fetch(part.dataset.part)).text();
    }
  } finally {
    part.removeAttribute("aria-busy");
  }
}

async function refresh() {
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  if (page.querySelector("#words")?.dataset.sentence !== one("#words")?.dataset.sentence) return go(location.href, "");
  for (const old of all(".live")) old.replaceWith(page.getElementById(old.id));
  paint();
  all("[data-part]").forEach(load);
}

async function follow() {
  for (;;) {
    try {
      // A browser allows few connections to one server, so a hidden tab holds none.
      if (document.hidden) await new Promise(shown => addEventListener("visibilitychange", shown, { once: true }));
      const stamp = one("#counts").dataset.stamp, changed = await (await fetch(`/wait?stamp=${stamp}`)).json();
      one("#offline").hidden = true;
      if (changed) await inTurn(() => stamp === one("#counts").dataset.stamp && refresh());
      if (changed && stamp === one("#counts").dataset.stamp) await pause();
    } catch {
      one("#offline").hidden = leaving;
      await pause();
    }
  }
}

const pause = () => new Promise(wake => setTimeout(wake, 500));

// Labelling

const words = all("#words span"), fields = all("#draft input"), about = one("#words")?.dataset;
const items = () => all("#items li");
const unjudged = () => items().findIndex(item => !["right", "wrong"].includes(item.dataset.verdict));
const skipped = about?.order === "random" ? "skipped at random" : "skipped";
const stored = name => JSON.parse(sessionStorage[name] ?? "[]");
const store = (name, list) => sessionStorage[name] = JSON.stringify(list.slice(-500));
// The chosen triple, the word under the cursor, the slot that a click fills, and each selected word's slot.
let current = Math.max(unjudged(), 0), cursor = -1, slot = 0, roles = {};

function paint() {
  current = Math.max(0, Math.min(current, items().length - 1));
  items().forEach((item, i) => item.classList.toggle("current", i === current));
  const drafting = cursor >= 0 || fields.some(field => field.value);
  const shown = drafting ? roles : JSON.parse(items()[current]?.dataset.roles ?? "{}");
  words.forEach((word, i) => word.className = `${i in shown ? `s${shown[i]}` : ""} ${i === cursor ? "cursor" : ""}`);
  fields.forEach((field, i) => field.classList.toggle("active", drafting && i === slot));
}

function select(word, into) {
  const before = roles[word];
  if (before === into) delete roles[word]; else roles[word] = into;
  slot = into;
  for (const changed of [before ?? into, into]) {
    const texts = words.map((each, i) => roles[i] !== changed ? " " : each.textContent + each.dataset.space);
    fields[changed].value = texts.join("").replace(/ +/g, " ").trim();
  }
}

function selectAtCursor(into) {
  select(cursor = Math.max(cursor, 0), into);
  cursor = Math.min(cursor + 1, words.length - 1);
}

function clearDraft() {
  [cursor, slot, roles] = [-1, 0, {}];
  fields.forEach(field => { field.value = ""; field.blur(); });
}

// The server answers once the change is on the disk, with the change that undoes it.
async function send(change) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(change) };
  const response = await fetch("/labels", request).catch(() => null);
  if (!response?.ok) throw new Error(`Not saved: ${response ? await response.text() : "the workbench has stopped"}`);
  return response.json();
}

async function save(change) {
  const sampling = about.order === "random" ? "random" : null;
  const undo = await send({ sentence: JSON.parse(about.sentence), sampling, ...change });
  store("undo", [...stored("undo"), { undo, address: location.href, current }]);
}

async function judge(verdict) {
  if (!items().length) return;
  await save({ triple: JSON.parse(items()[current].dataset.slots), verdict });
  await refresh();
  if (verdict && unjudged() >= 0) current = unjudged();
  say(`Saved: ${verdict || "no verdict"}`);
}

function next(message) {
  go(`/next?${new URLSearchParams({ order: about.order, skip: stored(skipped) })}`, message);
}

const ACTIONS = {
  ArrowDown: () => current++,
  ArrowUp: () => current--,
  ArrowRight: () => cursor = Math.min(cursor + 1, words.length - 1),
  ArrowLeft: () => cursor = Math.max(cursor - 1, 0),
  Escape: clearDraft,
  s: () => selectAtCursor(0),
  v: () => selectAtCursor(1),
  o: () => selectAtCursor(2),
  a: () => judge("right"),
  r: () => judge("wrong"),
  x: () => judge(""),
  e() {
    if (!items().length) return;
    const { slots, roles: own } = items()[current].dataset;
    roles = JSON.parse(own);
    cursor = Number(Object.keys(roles)[0] ?? 0);
    JSON.parse(slots).forEach((text, i) => fields[i].value = text);
  },
  async m() {
    const triple = fields.map(field => field.value.trim());
    if (!triple.every(Boolean)) throw new Error("Give the triple a subject, a relation and an object.");
    await save({ triple, verdict: "right" });
    clearDraft();
    await refresh();
    say("Saved: a missed triple");
  },
  async Enter() {
    if (fields.some(field => field.value)) return ACTIONS.m();
    if (unjudged() >= 0) {
      current = unjudged();
      throw new Error("Accept or reject this triple first.");
    }
    await save({ complete: "yes" });
    next("Saved: the last sentence is complete");
  },
  async i() {
    await save({ complete: "no" });
    await refresh();
    say("Saved: incomplete");
  },
  n() {
    store(skipped, [...stored(skipped), about.index]);
    next("Skipped");
  },
  async u() {
    const history = stored("undo"), last = history.pop();
    if (!last) throw new Error("This tab has nothing to undo.");
    await send(last.undo);
    store("undo", history);
    if (last.address !== location.href) return go(last.address, "Undone");
    current = last.current;
    await refresh();
    say("Undone");
  },
};

const available = key => Object.hasOwn(ACTIONS, key) && (about || (key === "u" && one("[data-key=u]")));
const act = action => inTurn(async () => {
  try {
    await action();
  } finally {
    paint();
  }
});

addEventListener("keydown", event => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const taken = event.target.matches("input") ? key !== "Escape" : key === "Enter" && event.target.matches("a, button, summary");
  if (taken || event.ctrlKey || event.metaKey || event.altKey || !available(key)) return;
  event.preventDefault();
  // A held key must not judge triples that nobody has read.
  if (!event.repeat || key.startsWith("Arrow")) act(ACTIONS[key]);
});

addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-key]"), item = target.closest("#items li");
  // After a click of the mouse, Enter is the workbench's key again.
  if (detail) target.closest("button, summary")?.blur();
  if (button) act(ACTIONS[button.dataset.key]);
  else if (target.matches("[data-copy]")) navigator.clipboard.writeText(target.previousElementSibling.textContent);
  else if (item) act(() => current = items().indexOf(item));
  else if (words.includes(target)) act(() => select(cursor = words.indexOf(target), slot));
});

fields.forEach((field, i) => field.addEventListener("focus", () => act(() => slot = i)));
one("#draft")?.addEventListener("submit", event => { event.preventDefault(); act(ACTIONS.m); });
addEventListener("change", ({ target }) => target.matches("select, [type=checkbox]") && target.form.requestSubmit());
addEventListener("toggle", ({ target }) => target.querySelectorAll("[data-part]").forEach(load), true);
addEventListener("beforeunload", () => leaving = true);
addEventListener("pageshow", () => leaving = false);

if (sessionStorage.message) say(sessionStorage.message);
sessionStorage.message = "";
paint();
all("[data-part]").forEach(load);
follow();
