// A game of freeze tag: its two innings side by side, since they share their start.

function paint(stage, replay, setting, players) {
  const FREE = 1, FROZEN = 2, TRAIL_TICKS = 12, MARGIN = 4;
  const flipped = (y) => setting.height - y;

  function shape(name, attributes, parent) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
    return parent.appendChild(node);
  }

  function block(name, text, parent, style = "") {
    const node = parent.appendChild(document.createElement(name));
    node.textContent = text;
    node.style.cssText = style;
    return node;
  }

  const row = block("div", "", stage, "display: flex; flex-wrap: wrap; gap: 1em; width: 100%");
  const fields = replay.map((innings, seat) => {
    const figure = block("figure", "", row, "margin: 0; flex: 1 1 16em; max-width: 30em");
    block("figcaption", `${players[seat]} runs, ${players[1 - seat]} chases`, figure);
    const viewBox = [-MARGIN, -MARGIN, setting.width + 2 * MARGIN, setting.height + 2 * MARGIN].join(" ");
    const svg = shape("svg", { viewBox, role: "img", "aria-label": "The field" }, figure);
    const walls = { width: setting.width, height: setting.height, fill: "white", stroke: "#444" };
    shape("rect", { ...walls, "stroke-width": MARGIN }, svg);
    return { ...innings, layer: shape("g", {}, svg) };
  });
  const circles = replay.some((innings) => innings.forecasts.length)
    ? " In the first 30 s, circles show where the opponent model expects the players a second later (90%)."
    : "";
  block("p", `Chasers are red, free runners teal and frozen ones grey.${circles}`, stage);

  function draw({ ticks, frames, forecasts, layer }, tick) {
    const now = ticks.findLastIndex((own) => own <= tick);
    const place = (frame, player) => [frame[3 * player], flipped(frame[3 * player + 1])];
    const state = (player) => frames[now][3 * player + 2];
    const trail = frames.slice(ticks.findIndex((own) => own >= ticks[now] - TRAIL_TICKS), now + 1);
    const over = now === ticks.length - 1;
    layer.replaceChildren();
    const latest = over ? null : forecasts.findLast((own) => own.tick <= tick && tick < own.tick + setting.ticksASecond);
    for (const [player, cx, y, spread] of latest?.circles ?? []) {
      if (state(player) === FROZEN) continue;
      const [x1, y1] = place(frames[now], player), colour = setting.colours[state(player)];
      shape("circle", { cx, cy: flipped(y), r: spread, fill: colour, stroke: colour, "fill-opacity": 0.08 }, layer);
      shape("line", { x1, y1, x2: cx, y2: flipped(y), stroke: colour, "stroke-dasharray": 6 }, layer);
    }
    setting.names.forEach((name, player) => {
      const points = trail.map((frame) => place(frame, player)).join(" ");
      const stroke = setting.colours[Math.min(state(player), FREE)];
      shape("polyline", { points, stroke, fill: "none", opacity: 0.35, "stroke-width": 5 }, layer);
      const [cx, cy] = place(frames[now], player), r = Math.max(setting.reach / 2, 6);
      shape("title", {}, shape("circle", { cx, cy, r, fill: setting.colours[state(player)] }, layer)).textContent = name;
    });
    const free = setting.names.filter((_, player) => state(player) === FREE).length;
    return free ? `${free} free` : `all frozen after ${ticks[now] / setting.ticksASecond} s`;
  }

  const ticks = [...new Set(replay.flatMap((innings) => innings.ticks))].sort((a, b) => a - b);
  return {
    last: ticks.length - 1,
    milliseconds: (1000 * ticks.at(-1)) / setting.ticksASecond / ticks.length,
    show(step) {
      const states = fields.map((field, seat) => `${players[seat]}: ${draw(field, ticks[step])}`);
      return `${(ticks[step] / setting.ticksASecond).toFixed(1)} s. ${states.join("; ")}.`;
    },
  };
}
