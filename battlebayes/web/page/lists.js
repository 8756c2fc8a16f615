"use strict";

function cards(entries) {
  const card = ([href, title, text]) => el("li", {}, el("a", { href }, el("b", {}, title), el("span", {}, text)));
  return el("ul", { className: "cards" }, entries.map(card));
}

function gameCards(games) {
  return cards(
    games.map(({ kind, id, opponent, rules, changed }) => [
      `#${kind}/${inAddress(id)}`,
      kind === "play" ? `${opponent ?? "You"} against bayes` : opponent ? `Against ${opponent}` : "A game with advice",
      `${rulesName(rules)}, ${new Date(1000 * changed).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`,
    ]),
  );
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function friendsPage({ friends, games }) {
  const played = (name) => games.filter((game) => game.opponent === name).length;
  const entries = friends.filter(played).map((name) => [`#friends/${inAddress(name)}`, name, counted(played(name), "game")]);
  return [headline("Friends", "Start a game with a name, and that person's habits are learned here and used in the next game."), cards(entries)];
}

function friendPage({ name, games, habits }) {
  const shown = habits.map(({ rules, grid, summary, probabilities }) => {
    const board = new Board(grid, { label: `where ${name} hides ships` });
    board.draw({ heat: probabilities });
    const legend = el("p", { className: "legend" }, "The chance of a ship at the start of the next game, in per cent.");
    return el("section", {}, el("h2", {}, rulesName(rules)), board.element, legend, el("pre", {}, summary));
  });
  const text = habits.length ? "What the saved games show." : "No game has shown any of these ships yet.";
  return [headline(name, text), el("div", { className: "columns" }, el("div", {}, shown), el("div", {}, el("h2", {}, "Games"), gameCards(games)))];
}

function runsPage(runs) {
  const about = ({ game, players }) => `${game}: ${players.slice(0, 6).join(", ")}${players.length > 6 ? ` and ${players.length - 6} more` : ""}`;
  const text = runs.length ? "Tournaments, live while they go on." : "There is none yet. battlebayes tournament plays one.";
  return [headline("Runs", text), cards(runs.map((run) => [`/runs/${inAddress(run.name)}`, `Tournament ${run.name}`, about(run)]))];
}
