"use strict";
// The pieces that several pages are made of.

const MARKS = { o: "miss", X: "hit", "#": "sunk", "?": "unseen" };

const marksOf = (text) => [...text].map((mark) => MARKS[mark]);
const sentence = (text) => text && `${text[0].toUpperCase()}${text.slice(1)}${/[.?!]$/.test(text) ? "" : "."}`;
const chips = (...children) => el("div", { className: "row chips" }, ...children);
const button = (text, onclick, more = {}) => el("button", { type: "button", id: `do-${text.toLowerCase().replaceAll(" ", "-")}`, onclick, ...more }, text);
const headline = (title, text) => el("header", { className: "headline", "aria-live": "polite" }, el("h1", {}, title), el("p", {}, text));

/** In place, so that a screen reader says the change. */
function retitle(header, title, text) {
  [header.firstChild.textContent, header.lastChild.textContent] = [title, text];
}

function shipButton(name, length, index, onclick, more = {}) {
  const hull = el("i", { className: "hull", style: { width: `${Math.min(length, 8) * 0.45}rem` } });
  return el("button", { id: `ship-${index}`, onclick, ...more }, name.replace(/^size(\d+)[a-z]*$/, "$1"), hull);
}

/** Replace an element's children without losing the keyboard's place among them. */
function refill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : undefined;
  parent.replaceChildren(...children.flat().filter(Boolean));
  if (!focused) return;
  const same = focused.id && parent.querySelector(`#${CSS.escape(focused.id)}:enabled`);
  (same || parent.querySelector("button:enabled"))?.focus({ preventScroll: true });
}
