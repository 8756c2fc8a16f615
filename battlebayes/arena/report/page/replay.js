"use strict";
const byId = (id) => document.getElementById(id);
const { games, rows, cols, legend, shades } = JSON.parse(byId("data").textContent);
const WATER = "#eef4fa";
let steps, boards, timer;

function add(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

function addBoard(title) {
  const figure = add(byId("panels"), "figure");
  add(figure, "figcaption", title);
  const table = add(figure, "table");
  const header = add(table, "tr");
  for (const name of ["", ...cols]) add(header, "th", name);
  return rows.flatMap((name) => {
    const row = add(table, "tr");
    add(row, "th", name);
    return cols.map(() => add(row, "td"));
  });
}

function paint(cell, text, colour) {
  const [red, green, blue] = colour.match(/\w\w/g).map((hex) => parseInt(hex, 16));
  cell.textContent = text;
  cell.style.background = colour;
  cell.style.color = 0.299 * red + 0.587 * green + 0.114 * blue < 128 ? "#fff" : "#000";
}

function perCent(chance) {
  if (chance > 0 && chance < 0.01) return "<1";
  return chance > 0.99 && chance < 1 ? ">99" : Math.round(100 * chance);
}

function show(index) {
  index = Math.max(0, Math.min(index, steps.length - 1));
  const [caption, changed, latest] = steps[index];
  byId("step").value = index;
  byId("caption").textContent = caption;
  boards.forEach((cells, panel) => {
    const [marks, heat] = steps.slice(0, index + 1).findLast((step) => panel in step[1])[1][panel];
    const hottest = heat ? Math.max(1e-9, ...heat.filter((_, at) => marks[at] === " ")) : 1;
    cells.forEach((cell, at) => {
      const mark = legend[marks[at]];
      if (mark) paint(cell, mark[0], mark[2]);
      else if (heat) paint(cell, perCent(heat[at]), shades[Math.round((heat[at] / hottest) * (shades.length - 1))]);
      else paint(cell, "", WATER);
      cell.classList.toggle("latest", at === latest && panel in changed);
    });
  });
  if (index === steps.length - 1) pause();
}

function move(by) {
  show(Number(byId("step").value) + by);
}

function pause() {
  timer = clearInterval(timer);
  byId("play").textContent = "Play";
}

function choose() {
  const [, titles, chosen] = games[byId("game").selectedIndex];
  pause();
  byId("panels").replaceChildren();
  [steps, boards] = [chosen, titles.map(addBoard)];
  byId("step").max = steps.length - 1;
  show(0);
}

byId("game").onchange = choose;
byId("step").oninput = () => move(0);
byId("back").onclick = () => move(-1);
byId("next").onclick = () => move(1);
byId("play").onclick = () => {
  if (timer) return pause();
  if (byId("step").value === byId("step").max) show(0);
  byId("play").textContent = "Pause";
  timer = setInterval(move, 300, 1);
};
choose();
