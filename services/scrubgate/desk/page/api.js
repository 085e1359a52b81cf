async function post(action, body, credential = sessionStorage.getItem("pass")) {
  const response = await fetch(`/api/${action}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${credential}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("The desk is closed, so nothing more can be saved. Run `scrubgate review` again.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

export async function enter() {
  const token = location.hash.slice(1);
  history.replaceState(null, "", "/");
  // A spent token does no harm in the tab that spent it.
  const granted = token && (await post("enter", {}, token).catch(() => null));
  if (granted) sessionStorage.setItem("pass", granted.pass);
}

let last = Promise.resolve();
export let unsaved = 0;

// In the order of the keys, however fast they come.
export function ask(action, body = {}) {
  unsaved += 1;
  const reply = last.then(() => post(action, body)).finally(() => (unsaved -= 1));
  last = reply.catch(() => {});
  return reply;
}

export const picture = (id, page) => post("picture", { id, page });
