"use strict";

/** Follow a real game: choose a cell, which is the advised one unless another is tapped, and give its answer. */
function advicePage(first) {
  const session = new Session("advice", first);
  const { rules } = first;
  let chosen; // The cell that the next answer is for.
  let asking; // An answer that still needs its ship: { result, ends }.
  let salvo = { left: 0 }; // The advice for a salvo stands until all its answers are in.

  const board = new Board(first.grid, { label: "the opponent's board", onTap: tap });
  const [top, actions, lists] = [headline(), el("div", { id: "answers" }), el("div")];
  const typed = el("input", { id: "typed", className: "grow", autocomplete: "off", placeholder: "Or type: E5 miss", "aria-label": "a typed move" });
  const typing = el("form", { className: "row actions" }, typed);
  typing.onsubmit = async (event) => {
    event.preventDefault();
    if (await take("enter", typed.value)) typed.value = "";
  };

  const answered = () => Boolean(marksOf(session.view.marks)[chosen]);

  function tap(cell) {
    if (asking?.ends) {
      asking.ends.push(session.name(cell));
      if (asking.ends.length === 2) return send("sunk", asking.ends.join("-"));
    } else {
      [chosen, asking] = [cell, undefined];
      byId("problem").textContent = "";
    }
    draw();
  }

  function answer(result) {
    const named = rules.feedback === "named" ? result !== "miss" : rules.feedback === "sunk" && result === "sunk";
    const shown = rules.feedback === "sunk-shown" && result === "sunk";
    if (!named && !shown) return send(result);
    asking = { result, ends: shown && [] };
    draw();
  }

  const send = (result, ship = "") => take(answered() ? "correct" : "record", session.name(chosen), result, ship);

  async function take(step, ...texts) {
    const taken = await session.take(step, ...texts);
    asking = undefined;
    if (taken) {
      salvo.left = step === "record" ? salvo.left - 1 : 0;
      advise();
    }
    draw();
    return taken;
  }

  function advise() {
    const { best, shots, marks } = session.view;
    if (salvo.left <= 0 || !best.cells.length) salvo = { ...best, left: shots };
    salvo.open = salvo.cells.map((name) => session.cell(name)).filter((cell) => marks[cell] === " ");
    chosen = salvo.open[0];
  }

  function answerButtons() {
    const cancel = button("Cancel", () => {
      asking = undefined;
      draw();
    });
    if (asking?.ends) return [el("p", {}, `Tap ${asking.ends.length ? "the other end" : "one end"} of the sunk ship.`), chips(button("Not shown", () => send("sunk")), cancel)];
    if (asking) {
      const ships = rules.fleet.map(({ name, length }, index) => shipButton(name, length, index, () => send(asking.result, name)));
      return [el("p", {}, "Which ship?"), chips(ships, button("Not said", () => send(asking.result)), cancel)];
    }
    const results = rules.feedback === "hit-miss" ? ["Miss", "Hit"] : ["Miss", "Hit", "Sunk"];
    const disabled = chosen === undefined;
    const back = answered()
      ? button("Erase", () => take("undo", session.name(chosen)))
      : button("Undo", () => take("undo"), { disabled: !session.view.moves.length });
    const buttons = results.map((text) => button(text, () => answer(text.toLowerCase()), { className: "primary", disabled }));
    return el("div", { className: "row actions" }, el("b", {}, session.name(chosen) ?? "–"), buttons, back);
  }

  function salvoSize() {
    const sizes = rules.fleet.map((_, index) => el("option", { selected: index + 1 === session.view.shots }, index + 1));
    const select = el("select", { id: "salvo", onchange: () => take("enter", `salvo ${select.value}`) }, sizes);
    return el("p", {}, el("label", {}, "Your own ships afloat: ", select));
  }

  function draw() {
    const { marks, probabilities, afloat, moves, opponent, prior, file, rules_name } = session.view;
    retitle(top, sentence(salvo.text).slice(0, -1) || "Nothing is left to find", sentence(salvo.reason) || "Well played.");
    const pointed = asking?.ends?.length ? asking.ends.map((name) => session.cell(name)) : [chosen];
    board.draw({ marks: marksOf(marks), heat: probabilities, advised: salvo.open, pointed });
    refill(actions, answerButtons());
    const revisit = (move, index) => el("button", { id: `move-${index}`, onclick: () => tap(session.cell(move.cell)) }, move.text.replace(/^shoot /, ""));
    const habits = prior === "none" ? "no habits" : `${prior === "human" ? "people" : prior.replace("friend:", "")}'s habits`;
    refill(
      lists,
      rules.turn === "salvo" && salvoSize(),
      el("h2", {}, "Afloat"),
      chips(afloat.length ? afloat.map((ship) => el("span", {}, ship)) : "None."),
      moves.length > 0 && el("h2", {}, "Shots so far: tap one to correct it"),
      chips(moves.map(revisit).reverse()),
      el("p", { className: "legend" }, "Numbers are the chance of a ship, in per cent. A ring is the best shot, • a miss and ✕ a hit, darker once sunk."),
      el("p", { className: "legend" }, `${rulesName(rules_name)}${opponent ? ` against ${opponent}` : ""}, expecting ${habits}. Saved in ${file}.`),
      chips(button("New game", () => startGame("advice", { rules: rules_name, opponent, prior }))),
    );
  }

  advise();
  draw();
  return [top, el("div", { className: "columns" }, board.element, el("div", {}, actions, lists, typing))];
}
