"use strict";

const MARKS = { o: "miss", X: "hit", "#": "sunk", "?": "unseen" };
const PATIENCE = 500;

/** A request to the API. While it is slow the page says why, and a refusal is shown and gives undefined. */
async function ask(path, body) {
  const sending = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let answered = false;
  const explain = setInterval(async () => {
    const status = await fetch("/api/status").then((answer) => answer.json(), () => ({}));
    if (!answered) byId("waiting").textContent = status.compiling ? "Compiling the solver. This happens only on first use." : "Thinking…";
  }, PATIENCE);
  byId("problem").textContent = "";
  byId("page").ariaBusy = "true";
  try {
    const answer = await fetch(`/api/${path}`, sending);
    const data = await answer.json();
    if (answer.ok) return data;
    byId("problem").textContent = sentence(data.error);
  } catch {
    byId("problem").textContent = "The server does not answer. Your game is saved: start battlebayes serve again.";
  } finally {
    answered = true;
    clearInterval(explain);
    byId("waiting").textContent = "";
    byId("page").ariaBusy = "false";
  }
}

/** One game on the server. A tap while the last is under way is dropped, as it was aimed at an older board. */
class Session {
  constructor(kind, view) {
    Object.assign(this, { path: `${kind}/${inAddress(view.id)}`, view, busy: false });
  }

  async take(step, ...texts) {
    if (this.busy) return false;
    this.busy = true;
    const view = await ask(this.path, { step, arguments: texts });
    Object.assign(this, { view: view ?? this.view, busy: false });
    return Boolean(view);
  }

  cell(name) {
    return this.view.grid.cells.indexOf(name);
  }

  name(cell) {
    return this.view.grid.cells[cell];
  }
}

const inAddress = (id) => id.split("/").map(encodeURIComponent).join("/");
const sentence = (text) => text && `${text[0].toUpperCase()}${text.slice(1)}${/[.?!]$/.test(text) ? "" : "."}`;
const marksOf = (text) => [...text].map((mark) => MARKS[mark]);
const chips = (...children) => el("div", { className: "row chips" }, ...children);
const button = (text, onclick, more = {}) => el("button", { type: "button", id: `do-${text.toLowerCase().replaceAll(" ", "-")}`, onclick, ...more }, text);

/** Replace an element's children without losing the keyboard's place among them. */
function refill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...children.flat().filter(Boolean));
  if (focused !== false) (parent.querySelector(`#${CSS.escape(focused || "none")}:enabled`) ?? parent.querySelector("button:enabled"))?.focus({ preventScroll: true });
}
