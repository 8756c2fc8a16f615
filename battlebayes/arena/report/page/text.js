"use strict";

/** Any game as text: what has happened so far, beside panels that may show a belief as bars. */
function paint(stage, replay) {
  const bar = ([label, chance]) => [
    el("span", {}, String(label)),
    el("i", { style: { width: `${100 * chance}%` } }),
    el("span", {}, `${perCent(chance)}%`),
  ];
  const panel = ({ title, text, bars = [] }) =>
    el("figure", { className: "panel" }, el("figcaption", {}, title), text && el("pre", {}, text), el("div", { className: "bars" }, bars.flatMap(bar)));
  return {
    last: replay.steps.length - 1,
    milliseconds: 900,
    show(step) {
      const past = replay.steps.slice(Math.max(step - 11, 0), step + 1).map((own) => own.caption);
      const panels = [...(replay.steps[step].panels ?? []), { title: "So far", text: past.join("\n") }];
      stage.replaceChildren(...panels.map(panel), ...(replay.notes ?? []).map((note) => el("p", { className: "note" }, note)));
      return replay.steps[step].caption;
    },
  };
}
