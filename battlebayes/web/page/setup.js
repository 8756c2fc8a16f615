"use strict";

const PRESET_NAMES = new Map([
  ["classic", "Classic"],
  ["sea8", "Sea Battle 8×8"],
  ["sea9", "Sea Battle 9×9"],
  ["sea10", "Sea Battle 10×10"],
  ["russian", "Russian"],
  ["salvo", "Salvo"],
  ["471", "Battleship 471"],
]);
const CHOICES = {
  touching: { allowed: "may touch", corners: "may touch at corners", never: "never touch" },
  turn: { single: "one shot", "until-miss": "shots until a miss", salvo: "a shot for each ship afloat" },
  feedback: {
    sunk: "which ship sank",
    "sunk-unnamed": "that a ship sank",
    "sunk-shown": "where the sunk ship lay",
    named: "which ship was hit",
    "hit-miss": "only hit or miss",
  },
  letters: { rows: "rows", columns: "columns" },
};
const INTRODUCTIONS = {
  advice: ["Advice for a real game", "Say what each shot found, and see where the ships must be."],
  play: ["Play against bayes", "Give your name, and it learns from game to game how you hide your ships."],
};

const rulesName = (line) => (line.startsWith("{") ? "House rules" : (PRESET_NAMES.get(line) ?? line));

async function startGame(kind, choices) {
  const view = await ask(kind, choices);
  if (view) location.hash = `${kind}/${inAddress(view.id)}`;
}

/** The form that starts a game, beside the games that can be continued. */
function setupPage(kind, { presets, friends, games }) {
  const order = [...PRESET_NAMES.keys()];
  presets.sort((first, second) => order.indexOf(first.name) - order.indexOf(second.name));
  const options = (entries) => entries.map(([value, text]) => el("option", { value }, text));
  const field = (text, control, className = "") => el("label", { className }, text, control);
  const choice = (name, text) => field(text, el("select", { name }, options(Object.entries(CHOICES[name]))));
  const side = (name, text) => field(text, el("input", { name, type: "number", min: 1, max: 50, required: true }));

  const preset = el("select", { id: "preset" }, options([...presets.map(({ name }) => [name, rulesName(name)]), ["", "House rules"]]));
  const opponent = el("input", { id: "opponent", autocomplete: "off", placeholder: "optional" });
  opponent.setAttribute("list", "friends");
  const prior = el("select", { id: "prior" });
  const details = el(
    "div",
    { className: "fields" },
    side("rows", "Rows"),
    side("cols", "Columns"),
    field("Lengths of the ships", el("input", { name: "ships", required: true }), "whole"),
    choice("touching", "Ships"),
    choice("turn", "A turn is"),
    choice("feedback", "An answer tells"),
    choice("letters", "Letters name the"),
  );
  const form = el(
    "form",
    {},
    el(
      "div",
      { className: "fields" },
      field("Rules", preset, "whole"),
      field(kind === "play" ? "Your name" : "Opponent's name", opponent),
      field(kind === "play" ? "bayes expects" : "Expect", prior),
    ),
    el("datalist", { id: "friends" }, options(friends.map((name) => [name, name]))),
    el("details", {}, el("summary", {}, "Board, ships and turns"), details),
    el("button", { id: "start", className: "primary" }, "Start"),
  );

  function offerPriors() {
    const [name, before] = [opponent.value.trim(), prior.value];
    const people = presets.find((own) => own.name === preset.value)?.people ?? true;
    const others = friends.filter((own) => own.toLowerCase() !== name.toLowerCase());
    const offered = [
      ["", name ? `${name}'s habits` : "no habits"],
      ...(name ? [["none", "no habits"]] : []),
      ...(people ? [["human", "people's habits"]] : []),
      ...others.map((own) => [`friend:${own}`, `${own}'s habits`]),
    ];
    prior.replaceChildren(...options(offered));
    prior.value = offered.some(([value]) => value === before) ? before : "";
  }

  preset.onchange = () => {
    const { rules } = presets.find((own) => own.name === preset.value) ?? {};
    for (const name of rules ? ["rows", "cols", ...Object.keys(CHOICES)] : []) form.elements[name].value = rules[name];
    if (rules) form.elements.ships.value = rules.fleet.map((ship) => ship.length).join(" ");
    else details.parentElement.open = true;
    offerPriors();
  };
  details.oninput = () => (preset.value = "");
  opponent.oninput = offerPriors;
  form.onsubmit = (event) => {
    event.preventDefault();
    const typed = Object.fromEntries(new FormData(form));
    const ships = typed.ships.split(/[\s,;-]+/).filter(Boolean).map((text) => Number(text) || text);
    const rules = preset.value || { ...typed, rows: +typed.rows, cols: +typed.cols, ships };
    startGame(kind, { rules, opponent: opponent.value.trim(), prior: prior.value });
  };
  preset.onchange();

  const [title, text] = INTRODUCTIONS[kind];
  const saved = games.filter((game) => game.kind === kind);
  const earlier = saved.length > 0 && el("div", {}, el("h2", {}, "Saved games"), gameCards(saved));
  return [headline(title, text), el("div", { className: "columns" }, form, earlier)];
}
