import * as api from "./api.js";
import { byId, doubtedText, excerpt } from "./dom.js";
import { SECTIONS, render } from "./views.js";

const state = { section: "sample", places: {}, history: [], page: 0, picture: null };

function notice(message) {
  Object.assign(byId("notice"), { textContent: message, hidden: !message });
}

const draw = () => render(state, commands);
const current = () => state.lists[state.section]?.[state.places[state.section]];
const bookOf = (section) => (section === "intruder" ? state.answers : state.marks);

async function load() {
  Object.assign(state, await api.ask("load"));
  const of = (...queues) => state.entries.filter((entry) => queues.includes(entry.queue));
  state.lists = {
    sample: of("sample"),
    owner: of("owner"),
    queue: of("second_read", "near_miss", "disputed"),
    pictures: of("picture"),
    intruder: state.entries.filter((entry) => state.intruderIds.includes(entry.id)),
  };
  for (const section in state.lists) state.places[section] ??= Math.max(0, nextOpen(section, 0));
  byId("desk").hidden = false;
  draw();
}

function nextOpen(section, from) {
  const isOpen = state.lists[section].map((entry) => !bookOf(section)[entry.id]);
  return isOpen.includes(true, from) ? isOpen.indexOf(true, from) : isOpen.indexOf(true);
}

// The page runs ahead of the desk. If the desk refuses, the page goes back to what is saved.
async function send(action, body) {
  try {
    state.status = await api.ask(action, body);
    notice("");
    draw();
  } catch (error) {
    notice(error.message);
    state.places = {};
    await load().catch(() => {});
  }
}

function show(section, place = state.places[section]) {
  Object.assign(state, { section, page: 0, picture: null });
  state.places[section] = place;
  draw();
  if (section === "pictures") showPage(0);
}

async function showPage(page) {
  const entry = current();
  if (state.section !== "pictures" || !entry || page < 0 || page >= (state.picture?.pages ?? 1)) return;
  state.page = page;
  const picture = await api.picture(entry.id, page).catch((error) => ({ error: error.message }));
  if (entry === current() && page === state.page) state.picture = picture;
  draw();
}

function isLocked() {
  if (state.status.released) notice("This copy is released. To change a mark, reopen the review under Release.");
  return state.status.released;
}

function write(section, id, said) {
  if (said) bookOf(section)[id] = said;
  else delete bookOf(section)[id];
  return [section === "intruder" ? "answer" : "mark", { id, said: said ?? null }];
}

function say(said) {
  const { section } = state;
  const entry = current();
  if (!entry || isLocked()) return;
  const earlier = bookOf(section)[entry.id];
  state.history.push({ section, place: state.places[section], earlier });
  send(...write(section, entry.id, said));
  const next = nextOpen(section, state.places[section]);
  if (next >= 0) show(section, next);
  else if (earlier || section !== "sample") draw();
  else show(nextOpen("owner", 0) >= 0 ? "owner" : "release");
}

const commands = {
  show,
  showPage,
  mark: (verdict) => say({ verdict }),
  answer: say,
  miss() {
    if (!current() || isLocked()) return;
    const earlier = state.marks[current().id];
    byId("values").value = getSelection().toString().trim() || earlier?.values?.join("\n") || doubtedText(current());
    byId("miss").querySelector("form").severity.value = earlier?.severity ?? "high";
    byId("miss-text").replaceChildren(...excerpt(current()));
    byId("miss-problem").textContent = "";
    byId("miss").showModal();
  },
  undo() {
    if (!state.history.length || isLocked()) return;
    const { section, place, earlier } = state.history.pop();
    send(...write(section, state.lists[section][place].id, earlier));
    show(section, place);
  },
  step(by) {
    const place = state.places[state.section] + by;
    if (state.lists[state.section]?.[place]) show(state.section, place);
  },
  hold: (code, released) => send("hold", { code, released }),
  consent: (kind, given) => send("consent", { kind, given }),
  release: () => send("release"),
  reopen: () => send("reopen"),
};

// The desk judges the value first, so that a refusal does not cost what was typed.
async function saveMiss(event) {
  event.preventDefault();
  const values = byId("values").value.split("\n").map((value) => value.trim()).filter(Boolean);
  const said = { verdict: "miss", severity: byId("miss").querySelector("form").severity.value, values };
  const entry = current();
  const squeezed = (text) => text.toLowerCase().replace(/\s+/g, " ");
  const shown = squeezed(`${entry.path} ${entry.before}${entry.text}${entry.after}`);
  try {
    if (entry.text && !values.every((value) => shown.includes(squeezed(value)))) {
      throw new Error("That is not in this text: check its spelling.");
    }
    await api.ask("mark", { id: entry.id, said });
  } catch (error) {
    byId("miss-problem").textContent = error.message;
    return;
  }
  if (!byId("miss").open) return;
  byId("miss").close();
  say(said);
}

function commandFor(key) {
  const everywhere = {
    ...Object.fromEntries(Object.keys(SECTIONS).map((section, index) => [index + 1, () => show(section)])),
    arrowleft: () => commands.step(-1),
    arrowright: () => commands.step(1),
    u: commands.undo,
  };
  const marking = { c: () => commands.mark("clean"), m: commands.miss, o: () => commands.mark("over_redacted") };
  const own = {
    intruder: { n: () => say("no"), s: () => say("unsure"), i: () => say("identified") },
    pictures: { ...marking, arrowup: () => showPage(state.page - 1), arrowdown: () => showPage(state.page + 1) },
    holds: {},
    release: { r: commands.release },
  };
  return { ...everywhere, ...(own[state.section] ?? marking) }[key];
}

addEventListener("keydown", (event) => {
  if (byId("miss").open) {
    if (event.key === "Enter" && !event.shiftKey && event.target.id !== "miss-cancel") saveMiss(event);
    return;
  }
  const key = event.key.toLowerCase();
  const isChord = event.ctrlKey || event.metaKey || event.altKey;
  const command = state.lists && (isChord ? key === "z" && commands.undo : commandFor(key));
  // A key that is held down must not mark what nobody has read.
  if (!command || (event.repeat && !key.startsWith("arrow"))) return;
  event.preventDefault();
  command();
});
addEventListener("beforeunload", (event) => api.unsaved && event.preventDefault());
addEventListener("hashchange", () => location.reload());
byId("miss").addEventListener("submit", saveMiss);
byId("miss-cancel").addEventListener("click", () => byId("miss").close());

api.enter().then(load).catch((error) => notice(error.message));
