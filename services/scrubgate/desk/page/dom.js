// Text reaches the page only as text nodes, and the content policy refuses markup from strings.

export const byId = (id) => document.getElementById(id);

export function h(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const number = (count) => count.toLocaleString("en");
export const percent = (share) => `${Number((100 * share).toFixed(share < 0.1 ? 4 : 1))}%`;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

// These would hide or reorder what the reviewer has to read.
const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\u200b\u202a-\u202e\u2066-\u2069]/g;
export const visible = (text) => text.replace(UNSEEN, "·");

export function excerpt(entry) {
  const characters = [...(entry.before + entry.text + entry.after)]; // Offsets are in code points.
  const first = [...entry.before].length;
  const last = first + [...entry.text].length;
  const doubted = entry.doubted ? [entry.doubted] : [];
  const cuts = [...new Set([0, first, last, characters.length, ...entry.replaced.flat(), ...doubted.flat()])];
  return cuts.sort((one, other) => one - other).slice(0, -1).map((start, index) => {
    const within = ([from, to]) => from <= start && start < to;
    const tag = entry.replaced.some(within) ? "mark" : "span";
    const cells = visible(characters.slice(start, cuts[index + 1]).join("")).split("\t");
    return h(
      `${tag}.${within([first, last]) ? "" : "context"}.${doubted.some(within) ? "doubted" : ""}`,
      {},
      cells.map((cell, place) => [place > 0 && h("span.divider", {}, " "), cell]),
    );
  });
}

export function doubtedText(entry) {
  const isReplaced = entry.queue === "disputed";
  return entry.doubted && !isReplaced ? [...(entry.before + entry.text)].slice(...entry.doubted).join("") : "";
}
