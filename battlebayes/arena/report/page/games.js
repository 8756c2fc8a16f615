"use strict";
// The address says which games are listed and which is shown, as in #player=anna&only=losses&game=3.7.
// The menus only ever follow it, so they cannot disagree with the boards after Back or a reload.

const MOST_LISTED = 2000;
const FILTERS = ["player", "opponent", "only"];
const { setting, packed, api } = JSON.parse(byId("data").textContent);
const replayPlayer = new ReplayPlayer(byId("watch"));
const keyOf = (game) => `${game.match}.${game.game}`;

/** The games that the page holds. */
function heldGames() {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const all = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  return { list: () => all, one: async (key) => (await all).find((game) => keyOf(game) === key) };
}

/** The games of a run that `serve` shows. */
function servedGames() {
  const ask = async (path) => {
    const answer = await fetch(`${api}/games${path}`);
    return answer.ok ? answer.json() : undefined;
  };
  return { list: async (filters) => (await ask(`?${filters}`)) ?? [], one: (key) => ask(`/${key.replace(".", "/")}`) };
}

function passes(game, { player, opponent, only }) {
  const seats = game.players.map((_, seat) => seat).filter((seat) => !player || game.players[seat] === player);
  const test = {
    wins: (seat) => game.winner === seat,
    losses: (seat) => game.winner !== null && game.winner !== seat,
    faults: (seat) => game.faults?.[seat],
    detailed: () => game.detailed,
  }[only];
  return (!opponent || game.players.includes(opponent)) && seats.some(test ?? (() => true));
}

function titleOf(game) {
  const result = game.winner === null ? "no winner" : `${game.players[game.winner]} won${game.forfeit ? " by forfeit" : ""}`;
  const score = game.score ? ` (${game.score.map((own) => +Number(own).toPrecision(4)).join(" : ")})` : "";
  return `Game ${game.game}, ${game.players.join(" v ")}: ${result}${score}`;
}

const source = api ? servedGames() : heldGames();
let followed = 0;

async function follow(scroll) {
  const [address, mine] = [new URLSearchParams(location.hash.slice(1)), ++followed];
  const filters = Object.fromEntries(FILTERS.map((name) => [name, address.get(name) ?? ""]));
  const listed = (await source.list(new URLSearchParams(filters))).filter((game) => passes(game, filters));
  const first = listed.find((game) => game.detailed) ?? listed[0];
  const key = address.get("game") ?? (first && keyOf(first));
  byId("watch").ariaBusy = "true";
  const game = key && (await source.one(key));
  if (mine !== followed) return;

  const shown = listed.slice(0, MOST_LISTED);
  if (game && !shown.some((own) => keyOf(own) === key)) shown.unshift(game);
  for (const name of FILTERS) byId(name).value = filters[name];
  byId("game").replaceChildren(...shown.map((own) => el("option", { value: keyOf(own) }, titleOf(own))));
  byId("game").value = key;
  const cut = listed.length > MOST_LISTED ? `The menu lists the first ${MOST_LISTED.toLocaleString("en")} games. Choose players to see others.` : "";
  byId("found").textContent = game ? cut : "This page holds no such game.";
  Object.assign(byId("watch"), { hidden: !game, ariaBusy: "false" });
  if (game) replayPlayer.load(game, setting);
  if (scroll && [...FILTERS, "game"].some((name) => address.has(name))) byId("choice").scrollIntoView();
}

function choose(names) {
  const chosen = names.map((name) => [name, byId(name).value]).filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
  follow(false);
}

/** While a tournament goes on, its tables are fetched again whenever they have changed. */
async function keepLive() {
  const tables = byId("tables");
  if (!tables.querySelector("#unfinished")) return;
  const answer = await fetch(`${location.pathname}/tables`).catch(() => null);
  const fresh = answer?.ok && new DOMParser().parseFromString(await answer.text(), "text/html").body;
  const busy = tables.querySelector(":focus-visible, details[open]");
  if (fresh && !busy && fresh.textContent.trim() !== tables.textContent.trim()) tables.replaceChildren(...fresh.childNodes);
  setTimeout(keepLive, 2000);
}

for (const name of FILTERS) byId(name).onchange = () => choose(FILTERS);
byId("game").onchange = () => choose([...FILTERS, "game"]);
addEventListener("hashchange", () => location.hash.includes("=") && follow(true));
addEventListener("click", (event) => event.target.hash?.includes("=") && event.target.href === location.href && follow(true));
addEventListener("pageshow", () => follow(true));
if (api) setTimeout(keepLive, 2000);
