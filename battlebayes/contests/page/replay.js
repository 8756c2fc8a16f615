"use strict";

/** A game of Battleship, with a board for each seat. `replays.py` describes the data. */
function paint(stage, replay, setting, players) {
  const moves = replay.moves.map(([seat, cell, more]) => ({
    seat,
    cell,
    ...(more ?? { mark: "miss", text: `shoots ${setting.grid.cells[cell]}: miss` }),
  }));
  const panels = players.map((name) => {
    const [board, title] = [new Board(setting.grid, { label: `the shots of ${name}` }), el("figcaption")];
    return { board, title, element: el("figure", { className: "panel" }, title, board.element) };
  });
  const numbers = replay.heat
    ? "Numbers are the chance of a ship in per cent, from what that player has been told and a uniform prior."
    : "This page has no room for this game's posterior; battlebayes serve shows it for every game.";
  const shared = setting.shared ? " Hatching is a block, and + or − is what the player's last peek there said." : "";
  stage.append(
    ...panels.map((panel) => panel.element),
    el("p", { className: "legend" }, `• miss, ✕ hit. Outlines are the true ships. ${numbers}${shared}`),
    ...(replay.reviews ?? []).map((lines, seat) =>
      el("details", { open: true }, el("summary", {}, `Review of ${players[seat]}`), el("ul", {}, lines.map((line) => el("li", {}, line)))),
    ),
  );

  function picture(seat, past) {
    const [ships, marks, badges] = [replay.targets[seat], {}, {}];
    for (const move of past) {
      if (move.mark && (setting.shared || move.seat === seat)) marks[move.cell] = move.mark;
      if (move.badge && move.seat === seat) badges[move.cell] = move.badge;
    }
    for (const cells of ships.map((ends) => panels[seat].board.cellsOf(ends))) {
      if (cells.every((cell) => marks[cell])) cells.forEach((cell) => (marks[cell] = "sunk"));
    }
    const latest = past.at(-1);
    const heat = replay.heat?.[seat].findLast(([step]) => step <= past.length)[1].map((own) => own / 1000);
    return { ships, marks, badges, heat, blocked: latest?.blocks, pointed: latest?.seat === seat ? [latest.cell] : [] };
  }

  return {
    last: moves.length,
    show(step) {
      const latest = moves[step - 1];
      panels.forEach(({ board, title, element }, seat) => {
        board.draw(picture(seat, moves.slice(0, step)));
        const scores = players.map((_, own) => latest?.scores?.[own] ?? 0);
        title.textContent = setting.shared ? `${scores[seat]} points to ${scores[1 - seat]}: ${players[seat]}` : `Shots of ${players[seat]}`;
        element.classList.toggle("idle", seat !== (latest?.seat ?? 0));
      });
      if (!latest) return "Before the first move.";
      return `${step}. ${players[latest.seat]} ${latest.text}. ${replay.remarks?.[step] ?? ""}`.trim();
    },
  };
}
