"use strict";

const SYMBOLS = { miss: "•", hit: "✕", sunk: "✕", unseen: "?" };
const HEAT = [[255, 248, 220], [254, 217, 118], [253, 141, 60], [214, 47, 34], [140, 10, 38]];
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** From pale to dark, so that it reads without colour too. */
function heatColour(share) {
  const along = Math.min(share, 0.999) * (HEAT.length - 1);
  const [low, high] = HEAT.slice(Math.floor(along));
  return `rgb(${low.map((value, channel) => Math.round(value + (along % 1) * (high[channel] - value)))})`;
}

/** A Battleship board. Cells are numbered in reading order; `grid` has `rows`, `cols` and `cells` as names. */
class Board {
  constructor(grid, { label = "board", onTap, onPoint } = {}) {
    this.grid = grid;
    this.width = grid.cols.length;
    const at = (row, col) => ({ gridArea: `${row + 2} / ${col + 2}` });
    this.cells = grid.cells.map((name, cell) => {
      const element = el(onTap ? "button" : "div", { style: at(...this.place(cell)), "data-cell": name });
      if (onTap) {
        element.tabIndex = cell ? -1 : 0;
        element.onclick = () => onTap(cell);
        element.onkeydown = (event) => this.steer(event, cell);
        element.onpointerenter = () => onPoint?.(cell);
        element.onfocus = () => {
          this.cells.forEach((other) => (other.tabIndex = other === element ? 0 : -1));
          onPoint?.(cell);
        };
      }
      return element;
    });
    const labels = [
      ...grid.cols.map((name, col) => el("span", { style: at(-1, col) }, name)),
      ...grid.rows.map((name, row) => el("span", { style: at(row, -1) }, name)),
    ];
    this.board = el("div", { className: "board", role: "group", "aria-label": label }, labels, this.cells);
    this.board.style.setProperty("--cols", this.width);
    this.element = el("div", { className: "sea" }, this.board);
  }

  place(cell) {
    return [Math.floor(cell / this.width), cell % this.width];
  }

  steer(event, cell) {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [row, col] = this.place(cell).map((own, axis) => own + ARROWS[event.key][axis]);
    if (col >= 0 && col < this.width) this.cells[row * this.width + col]?.focus();
  }

  /** `marks` and `badges` are by cell, a ship is its two ends, and the other lists hold cells. */
  draw({ marks = {}, heat, ships = [], ghost, pointed = [], advised = [], blocked = [], badges = {} }) {
    const hottest = heat && Math.max(1e-9, ...heat.filter((_, cell) => !marks[cell]));
    this.cells.forEach((element, cell) => {
      const [mark, chance] = [marks[cell], marks[cell] ? undefined : heat?.[cell]];
      const flags = { pointed, advised, blocked };
      const kinds = Object.keys(flags).filter((name) => flags[name].includes(cell));
      element.className = ["cell", mark ?? (chance === 0 ? "empty" : ""), ...kinds].join(" ");
      element.textContent = mark ? SYMBOLS[mark] : chance ? perCent(chance) : "";
      element.style.backgroundColor = chance ? heatColour(chance / hottest) : "";
      element.style.color = chance / hottest > 0.66 ? "#fff" : "";
      const said = mark ?? (chance === undefined ? "" : `${perCent(chance)}%`);
      element.setAttribute("aria-label", [this.grid.cells[cell], said, ...kinds.filter((own) => own !== "pointed")].join(" ").trim());
      if (cell in badges) element.dataset.badge = badges[cell];
      else delete element.dataset.badge;
    });
    const hull = (ends, kind) => {
      const [[top, left], [bottom, right]] = ends.map((end) => this.place(end));
      return el("div", { className: `ship ${kind}`, style: { gridArea: `${top + 2} / ${left + 2} / ${bottom + 3} / ${right + 3}` } });
    };
    this.board.querySelectorAll(".ship").forEach((ship) => ship.remove());
    this.board.append(...ships.map((ends) => hull(ends, heat ? "" : "solid")), ...(ghost ? [hull(ghost, "ghost")] : []));
  }

  /** The cells from one end of a ship to the other. */
  cellsOf([first, last]) {
    const stride = last - first < this.width ? 1 : this.width;
    return Array.from({ length: (last - first) / stride + 1 }, (_, index) => first + index * stride);
  }
}
