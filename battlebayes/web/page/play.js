"use strict";

/** A game against bayes: placing the fleet, the battle, and its review. */
function playPage(first) {
  const session = new Session("play", first);
  const page = el("div");
  let phase;
  let draw;

  /** Each phase has its own screen, which gives its elements and the function that redraws them. */
  function open() {
    phase = session.view.phase;
    const [parts, redraw] = { placing, playing: battle, over: ending }[phase](session, take);
    page.replaceChildren(...parts);
    draw = redraw;
    draw();
    scrollTo(0, 0);
  }

  async function take(step, ...texts) {
    const taken = await session.take(step, ...texts);
    if (session.view.phase === phase) {
      draw();
    } else {
      open();
      page.querySelector("button:enabled:not([tabindex='-1'])").focus({ preventScroll: true });
    }
    return taken;
  }

  open();
  return [page];
}

function placing(session, take) {
  const { grid, rules } = session.view;
  const [width, height] = [grid.cols.length, grid.rows.length];
  const isPlaced = (ship) => Object.hasOwn(session.view.fleet, ship.name);
  let [picked, down, pointer] = [undefined, false, undefined];
  const inHand = () => picked ?? rules.fleet.find((ship) => !isPlaced(ship));

  /** The ship in hand as it would lie from this cell, slid back where it would stick out. */
  function ghost(cell) {
    const [[row, col], extra] = [board.place(cell), inHand().length - 1];
    const start = down ? Math.min(row, height - 1 - extra) * width + col : row * width + Math.min(col, width - 1 - extra);
    return extra < (down ? height : width) ? [start, start + extra * (down ? width : 1)] : undefined;
  }

  async function tap(cell) {
    const there = rules.fleet.find((ship) => isPlaced(ship) && session.view.fleet[ship.name].includes(session.name(cell)));
    if (there) return pickUp(there);
    if (!inHand()) return;
    if (await take("place", inHand().name, session.name(ghost(cell)?.[0] ?? cell), down ? "down" : "across")) picked = undefined;
    draw();
  }

  function pickUp(ship) {
    picked = ship;
    return isPlaced(ship) ? take("lift", ship.name) : draw();
  }

  function turn() {
    down = !down;
    draw();
  }

  function point(cell) {
    pointer = cell;
    drawBoard();
  }

  async function scatter() {
    picked = undefined;
    for (const ship of inHand() ? [] : rules.fleet) await session.take("lift", ship.name);
    await take("place_rest");
  }

  const board = new Board(grid, { label: "your board", onTap: tap, onPoint: point });
  const controls = el("div");
  board.element.onkeydown = (event) => {
    if (event.key.toLowerCase() === "r" && !event.ctrlKey && !event.metaKey) turn();
  };
  board.element.onpointerleave = () => point(undefined);

  function drawBoard() {
    board.draw({ ships: session.ends(session.view.fleet), ghost: inHand() && pointer !== undefined && ghost(pointer) });
  }

  function draw() {
    drawBoard();
    const ships = rules.fleet.map((ship, index) => {
      const state = { "aria-pressed": ship === inHand(), style: { opacity: isPlaced(ship) ? 0.55 : 1 } };
      return shipButton(ship.name, ship.length, index, () => pickUp(ship), state);
    });
    const begin = button("Begin", () => take("begin"), { className: "primary", disabled: Boolean(inHand()) });
    const actions = [button(down ? "Down ↓" : "Across →", turn, { id: "do-turn" }), button("Random", scatter), begin];
    refill(controls, el("div", { className: "row actions" }, actions), el("h2", {}, "Your ships"), chips(ships));
  }

  const hint = `Tap where a ship starts, or tap a ship to move it. The arrow button or R turns it. Ships ${CHOICES.touching[rules.touching]}.`;
  return [[headline("Place your fleet", hint), el("div", { className: "columns" }, board.element, controls)], draw];
}

function battle(session, take) {
  const { grid, rules } = session.view;
  const actions = rules.points ? [["shoot"], ...rules.points.peek_costs.map((cost) => ["peek", String(cost)]), ["block"]] : [];
  let [aimed, action] = [[], actions[0]];
  let heard = -2; // The moves from this index on are news.

  async function send(...step) {
    const before = session.view.moves.length;
    if (await take(...step)) [aimed, heard] = [[], before];
    if (session.view.phase === "playing") draw();
  }

  function tap(cell) {
    if (rules.points) return send("act", action[0], session.name(cell), ...action.slice(1));
    if (rules.turn !== "salvo") return send("fire", session.name(cell));
    const fits = session.view.marks[cell] === " " && aimed.length < session.view.shots_due;
    aimed = aimed.includes(cell) || !fits ? aimed.filter((own) => own !== cell) : [...aimed, cell];
    draw();
  }

  const [target, own] = [new Board(grid, { label: "the board of bayes", onTap: tap }), new Board(grid, { label: "your board" })];
  const [top, controls, afloat, log] = [headline(), el("div", { className: "row actions" }), chips(), el("ol", { className: "log", reversed: true, tabIndex: 0 })];
  const peek = el("input", { id: "peek", type: "checkbox", onchange: () => draw() });
  const told = (move) => `${move.yours ? "You" : "bayes"} ${move.text}.`;

  function summary(moves) {
    const part = (yours) => moves.filter((move) => move.yours === yours).map((move) => move.text.replace(/^shoots? |:/g, ""));
    return [["You", part(true)], ["bayes", part(false)]].map(([who, texts]) => (texts.length ? `${who}: ${texts.join(", ")}. ` : "")).join("");
  }

  function buttons() {
    if (rules.turn === "salvo") {
      const fire = () => send("fire", ...aimed.map((cell) => session.name(cell)));
      return [button("Fire", fire, { className: "primary", disabled: aimed.length < session.view.shots_due })];
    }
    const choose = (own) => () => {
      action = own;
      draw();
    };
    const choices = actions.map((own) => button(own.join(" "), choose(own), { "aria-pressed": own === action }));
    return [...choices, rules.points && button("End turn", () => send("end_turn"), { className: "primary" })];
  }

  function draw() {
    const view = session.view;
    const news = view.moves.slice(heard);
    const cells = (yours) => news.filter((move) => move.yours === yours).map((move) => session.cell(move.cell));
    const title = rules.points
      ? `Round ${view.round}: you have ${view.score} points`
      : rules.turn === "salvo"
        ? `Aim your salvo: ${aimed.length} of ${view.shots_due}`
        : "Your shot";
    retitle(top, title, summary(news) || "Tap a cell of the hidden fleet.");
    target.draw({ marks: marksOf(view.marks), advised: aimed, pointed: cells(true) });
    const heat = peek.checked ? view.opponent_belief : undefined;
    if (view.fleet) own.draw({ marks: marksOf(view.own_marks), ships: session.ends(view.fleet), heat, pointed: cells(false) });
    afloat.replaceChildren(...(view.afloat ?? []).map((ship) => el("span", {}, ship)));
    log.replaceChildren(...view.moves.map((move) => el("li", {}, told(move))).reverse());
    refill(controls, buttons());
  }

  const fleets = session.view.fleet && [
    el("h2", {}, "Still to sink"),
    afloat,
    el("h2", {}, "Your fleet"),
    el("div", { className: "own" }, own.element),
    el("p", {}, el("label", {}, peek, " Show where bayes thinks your ships are")),
  ];
  const resign = button("Resign", () => confirm("Give this game up?") && take("resign"));
  const aside = el("div", {}, fleets, el("h2", {}, "Moves"), log, el("p", {}, resign));
  return [[top, el("div", { className: "columns" }, el("div", {}, target.element, controls), aside)], draw];
}

/** The result shows at once, and the replay takes the place of its board when the review is ready. */
function ending(session, take) {
  const { result, game, games, id, grid, marks, hidden_fleet, rules_name, opponent, file } = session.view;
  const again = () => (game + 1 < games ? take("next_game") : startGame("play", { rules: rules_name, opponent }));
  const title = { win: "You won", loss: "bayes won", draw: "A draw" }[result];
  const [top, board] = [headline(title, `The game is in ${file}.`), new Board(grid, { label: "the board of bayes" })];
  const watch = el("div", {}, el("p", { className: "note" }, "Reviewing the game…"), el("div", { className: "own" }, board.element));

  ask(`review/${inAddress(id)}`).then((review) => {
    if (!review) return;
    const { players, replay } = review.game;
    retitle(top, title, `${replay.reviews[players.indexOf("you")][0] ?? ""} The game is in ${file}.`);
    watch.replaceChildren();
    const player = new ReplayPlayer(watch);
    player.load({ ...review.game, players: players.map((name) => (name === "you" ? (opponent ?? "the challenger") : name)) }, review.setting);
    player.show(player.last);
  });
  const draw = () => board.draw({ marks: marksOf(marks), ships: session.ends(hidden_fleet) });
  return [[top, chips(button("Play again", again, { className: "primary" })), watch], draw];
}
