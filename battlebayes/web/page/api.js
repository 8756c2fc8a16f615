"use strict";

const PATIENT_MILLISECONDS = 500;

/** A request to the API. While it is slow the page says why, and a refusal is shown and gives undefined. */
async function ask(path, body) {
  const sending = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let answered = false;
  const explain = setInterval(async () => {
    const status = await fetch("/api/status").then((answer) => answer.json(), () => ({}));
    if (!answered) byId("waiting").textContent = status.compiling ? "Compiling the solver. This happens only on first use." : "Thinking…";
  }, PATIENT_MILLISECONDS);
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

  /** A fleet as a Board draws it: the two ends of each ship. */
  ends(fleet) {
    return Object.values(fleet).map((cells) => [this.cell(cells[0]), this.cell(cells.at(-1))]);
  }
}

const inAddress = (id) => id.split("/").map(encodeURIComponent).join("/");
