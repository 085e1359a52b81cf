import { byId, excerpt, h, number, percent, sentence, visible } from "./dom.js";

export const SECTIONS = {
  sample: ["Sample", "Does the dark text identify a person, or hold a secret? The grey text is only context."],
  owner: ["Owner identity", "These come close to one of your terms, and were left in. Each needs a mark before a release."],
  queue: ["Doubtful places", "The detectors were unsure here. These are optional, and outside the bound."],
  pictures: ["Pictures", "Cleaned pictures and pages, as they ship. Look for faces, handwriting, logos and text."],
  intruder: ["Intruder test", "Try hard, with all that you know or can look up: can you tell who a person is, or which business?"],
  holds: ["Holds", "What was left out of the copy. Releasing a reason takes effect in the deal’s next run."],
  release: ["Release", "A release signs what you found, for exactly these files."],
};
const WHY = {
  near_miss: "A model nearly removed this",
  disputed: "The detectors disagreed on this",
  second_read: "A second reading flagged this",
  owner: "Close to an owner term",
};
const SAID = {
  clean: "Clean",
  miss: "Miss",
  over_redacted: "Over-redacted",
  no: "Cannot tell",
  unsure: "Unsure",
  identified: "Identified",
};
const TILES = 300;

const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);
const key = (name) => h("kbd", {}, name);
const button = (style, name, label, onclick, disabled = false) =>
  h(`button.${style}`, { onclick, disabled, name: label }, name && key(name), label);
const arrow = (name, label, onclick, disabled) =>
  h("button", { onclick, disabled, name: label, title: label, ariaLabel: label }, key(name));
const facts = (rows) => h("dl", {}, rows.map(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]));
const saidOf = (state, section, entry) =>
  section === "intruder" ? state.answers[entry.id] : state.marks[entry.id]?.verdict;
const done = (state, section) => state.lists[section].filter((entry) => saidOf(state, section, entry)).length;

export function render(state, commands) {
  const focused = document.activeElement?.name;
  const [title, help] = SECTIONS[state.section];
  const view = { holds, release }[state.section] ?? entries;
  byId("about").replaceChildren(h("span.chip", {}, state.status.profile), h("code", {}, `job ${state.job.slice(0, 12)}`));
  byId("sections").replaceChildren(...navigation(state, commands));
  byId("gauge").replaceChildren(...gauge(state));
  const main = h("div", {}, h("h2", {}, title), h("p.note", {}, help), view(state, commands));
  // A late reply must not take away the text that the reviewer is selecting.
  if (!main.isEqualNode(byId("main").firstChild)) byId("main").replaceChildren(main);
  if (focused) document.getElementsByName(focused)[0]?.focus();
}

function navigation(state, commands) {
  return Object.entries(SECTIONS).map(([section, [title]], index) => {
    const list = state.lists[section];
    const count = list ? list.length && `${done(state, section)}/${list.length}` : section === "holds" && state.holds.length;
    const properties = { name: section, onclick: () => commands.show(section), ariaCurrent: section === state.section };
    return h("button", properties, key(index + 1), title, h("small", {}, count || ""));
  });
}

function gauge(state) {
  const { missBound: bound, gate, precision, queue, released, shortfalls } = state.status;
  const windows = state.lists.sample.length;
  const hasForbidden = gate.forbidden.some((severity) => bound.misses[severity] + queue.misses[severity]);
  const isOver = bound.upper > gate.maxUpper;
  const [tone, standing] = released
    ? ["clean", "Released"]
    : !shortfalls.length
      ? ["clean", "Ready to release"]
      : hasForbidden || (isOver && bound.n === windows)
        ? ["miss", "Falls short"]
        : ["", "In review"];
  return [
    h(`p.standing.${tone}`, { id: "standing" }, standing),
    h("h3", {}, "Reviewed"),
    h("p.figure", { id: "reviewed" }, number(bound.n), h("small", {}, ` of ${number(windows)}`)),
    h("progress", { value: bound.n, max: windows || 1 }),
    h("p.note", {}, windows === state.population ? "All of the copy’s text" : `Drawn from ${number(state.population)} windows`),
    h("h3", {}, bound.census ? "Share with a miss" : "Miss bound, 95%"),
    h(`p.figure.${isOver ? "" : "good"}`, { id: "bound" }, bound.n ? percent(bound.upper) : "–"),
    h("p.note", {}, `The gate allows ${percent(gate.maxUpper)}`),
    facts([
      ...Object.entries(bound.misses).map(([severity, count]) => [`${sentence(severity)} misses`, count + queue.misses[severity]]),
      ["Over-redacted", precision.overRedacted],
      ["Precision", precision.value === null ? "–" : percent(precision.value)],
    ]),
  ];
}

function entries(state, commands) {
  const { section } = state;
  const list = state.lists[section];
  const place = state.places[section];
  const entry = list[place];
  if (!entry) return h("p.card.empty", {}, "There is nothing to look at here.");
  const said = saidOf(state, section, entry);
  const mark = section !== "intruder" && state.marks[entry.id];
  const from = place - (place % TILES);
  return [
    h(
      "article.card",
      {},
      h(
        "div.heading",
        {},
        h("code", { id: "path" }, visible(entry.path)),
        WHY[entry.queue] && h("span.chip.why", {}, WHY[entry.queue]),
        said && h(`span.chip.${said}`, { id: "said" }, SAID[said], mark?.severity && `, ${mark.severity}`),
        h("small", { id: "place" }, `${number(place + 1)} of ${number(list.length)}`),
      ),
      section === "pictures" ? picture(state, commands) : h("p.excerpt", { id: "excerpt" }, excerpt(entry)),
      h(
        "div.footing",
        {},
        entry.columns.length > 0 && h("span", {}, `Fields: ${visible(entry.columns.join(", "))}`),
        mark?.values?.length > 0 && h("span", {}, `To remove: ${visible(mark.values.join(", "))}`),
        entry.replaced.length > 0 && h("span.legend", {}, h("mark", {}, "Highlighted"), " text was put in by the scrub"),
      ),
    ),
    h(
      "div.actions",
      {},
      section === "intruder"
        ? [
            button("clean", "N", SAID.no, () => commands.answer("no")),
            button("over_redacted", "S", SAID.unsure, () => commands.answer("unsure")),
            button("miss", "I", SAID.identified, () => commands.answer("identified")),
          ]
        : [
            button("clean", "C", SAID.clean, () => commands.mark("clean")),
            button("miss", "M", SAID.miss, commands.miss),
            button("over_redacted", "O", SAID.over_redacted, () => commands.mark("over_redacted")),
          ],
      h("span.gap", {}),
      button("", "U", "Undo", commands.undo, !state.history.length),
      arrow("←", "Back", () => commands.step(-1), place === 0),
      arrow("→", "Next", () => commands.step(1), place === list.length - 1),
    ),
    h(
      "div.tiles",
      { ariaHidden: true },
      list.slice(from, from + TILES).map((each, index) =>
        h(`i.${saidOf(state, section, each) ?? ""}.${each === entry ? "here" : ""}`, {
          onclick: () => commands.show(section, from + index),
        }),
      ),
    ),
  ];
}

function picture({ picture: drawn, page }, commands) {
  if (!drawn?.source) return h("p.empty", {}, drawn?.error ?? "Drawing…");
  return h(
    "figure",
    {},
    h("img", { src: drawn.source, alt: "The cleaned picture or page" }),
    drawn.pages > 1 &&
      h(
        "figcaption.actions",
        {},
        button("", "↑", "Earlier page", () => commands.showPage(page - 1), page === 0),
        `Page ${page + 1} of ${drawn.pages}`,
        button("", "↓", "Later page", () => commands.showPage(page + 1), page === drawn.pages - 1),
      ),
  );
}

function holds(state, commands) {
  if (!state.holds.length) return h("p.card.empty", {}, "Nothing was held.");
  return state.holds.map(({ code, counts, cause, remedy, releasable }) => {
    const isReleased = state.status.releasedHolds.includes(code);
    const amounts = Object.entries(counts).map(([unit, count]) => `${count} ${count === 1 ? unit.slice(0, -1) : unit}`);
    const toggle = { name: code, onclick: () => commands.hold(code, !isReleased) };
    return h(
      "article.card.row",
      {},
      h(
        "div",
        {},
        h("code", {}, code),
        amounts.length > 0 && h("span.chip", {}, amounts.join(", ")),
        isReleased && h("span.chip.over_redacted", {}, "Ships from the next run on"),
        h("p", {}, cause),
        !releasable && h("p.note", {}, remedy.split("`").map((piece, index) => (index % 2 ? h("code", {}, piece) : piece))),
      ),
      releasable ? h("button", toggle, isReleased ? "Hold again" : "Release") : h("small", {}, "Cannot be released"),
    );
  });
}

function release(state, commands) {
  const { missBound: bound, precision, queue, intruder, bands, consent, released, shortfalls } = state.status;
  const hasValues = Object.values(state.marks).some((mark) => mark.values?.length);
  const verdict = released
    ? ["clean", "Released", "The signed release is in the copy’s __report__ folder. You can close the desk."]
    : shortfalls.length
      ? ["miss", "Not ready", h("ul", { id: "shortfalls" }, shortfalls.map((each) => h("li", {}, sentence(each))))]
      : ["clean", "The gate is met", "The other sections are optional, and what you mark there is signed too."];
  return [
    h(
      `article.card.row.verdict.${verdict[0]}`,
      {},
      h(
        "div",
        {},
        h("h3", {}, verdict[1]),
        verdict[2],
        hasValues && h("p", {}, "Scrub the source again in this deal to remove what was missed. That run has a fresh sample."),
      ),
      released
        ? button("", "", "Reopen the review", commands.reopen)
        : button("primary", "R", "Sign the release", commands.release, shortfalls.length > 0),
    ),
    Object.entries(state.consents).map(([kind, what]) =>
      h(
        "label.card.row",
        {},
        h("div", {}, h("b", {}, "Consent"), h("p", {}, `This copy has ${what}. A delivery waits until you record that you may share it.`)),
        h("input", { type: "checkbox", name: kind, defaultChecked: consent.includes(kind), onchange: (event) => commands.consent(kind, event.target.checked) }),
      ),
    ),
    h(
      "div.bands",
      {},
      ["privacy", "quality", "provenance"].map((area) =>
        h("p.card", {}, h("strong", {}, bands[area].band), sentence(area), bands[area].provisional && ", provisional"),
      ),
    ),
    h(
      "div.card",
      {},
      facts([
        ["Windows reviewed", `${number(bound.n)}, with ${total(bound.misses) || "none"} missed`],
        ["Windows with a replacement", `${number(precision.n)}, with ${precision.overRedacted || "none"} over-redacted`],
        ["Other items reviewed", `${queue.reviewed} of ${queue.items}`],
        ["Intruder test", intruder.n ? `${intruder.identified} identified and ${intruder.unsure} unsure, of ${intruder.n}` : "Not made"],
      ]),
    ),
  ];
}
