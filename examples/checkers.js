// A bot as a Node.js program: it searches one colour of the chessboard, and tries around each hit.
let cols, cells, unshot, leads;

const position = (cell) => [Math.floor(cells.indexOf(cell) / cols), cells.indexOf(cell) % cols];
const isDark = (cell) => position(cell).reduce((row, col) => (row + col) % 2 === 0);
const adjacent = ([row, col], [otherRow, otherCol]) => Math.abs(row - otherRow) + Math.abs(col - otherCol) === 1;

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const [word, ...rest] = line.split(" ");
  if (word === "isready") console.log("ready");
  if (word === "board") cols = Number(rest[1]);
  if (word === "cells") cells = rest;
  if (word === "start") [unshot, leads] = [cells, []];
  if (word === "hide") console.log("fleet random");
  if (word === "shoot") console.log("shoot " + (leads.find((cell) => unshot.includes(cell)) ?? unshot.find(isDark) ?? unshot[0]));
  if (word === "result") {
    unshot = unshot.filter((cell) => cell !== rest[0]);
    if (rest[1] !== "miss") leads.unshift(...unshot.filter((cell) => adjacent(position(cell), position(rest[0]))));
  }
});
