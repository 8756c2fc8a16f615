"use strict";

/** Controls that step through one game, which the game's own `paint` draws. */
class ReplayPlayer {
  constructor(parent) {
    const button = (id, text, onclick) => el("button", { id, onclick }, text);
    this.slider = el("input", { id: "step", type: "range", min: 0, autocomplete: "off", "aria-label": "move" });
    this.slider.oninput = () => this.move(0);
    this.toggle = button("play", "Play", () => (this.timer ? this.pause() : this.play()));
    this.toggle.className = "primary";
    this.caption = el("p", { id: "caption", className: "caption", "aria-live": "polite" });
    this.stage = el("div", { id: "stage", className: "stage" });
    const back = button("back", "Back", () => this.move(-1));
    const next = button("next", "Next", () => this.move(1));
    parent.append(el("div", { className: "controls" }, back, this.toggle, next, this.slider), this.caption, this.stage);
  }

  load(game, setting) {
    this.pause();
    this.stage.replaceChildren();
    this.scene = game.replay ? paint(this.stage, game.replay, setting, game.players) : { last: 0, show: () => "" };
    this.ending = (game.faults ?? [])
      .map((fault, seat) => fault && `${game.players[seat]} ${game.forfeit ? "forfeits" : "fails"} (${fault.kind}): ${fault.reason}`)
      .filter(Boolean)
      .join(" ");
    this.last = this.scene.last + (this.ending && game.replay ? 1 : 0);
    this.slider.max = this.last;
    this.show(0);
  }

  show(step) {
    this.slider.value = step = Math.max(0, Math.min(step, this.last));
    const caption = this.scene.show(Math.min(step, this.scene.last));
    const ended = step === this.last && this.ending;
    this.caption.textContent = ended || caption;
    this.caption.classList.toggle("warning", Boolean(ended));
    if (step === this.last) this.pause();
  }

  move(by) {
    this.pause();
    this.show(this.slider.valueAsNumber + by);
  }

  play() {
    if (this.slider.valueAsNumber === this.last) this.show(0);
    this.toggle.textContent = "Pause";
    this.timer = setInterval(() => this.show(this.slider.valueAsNumber + 1), this.scene.milliseconds ?? 400);
  }

  pause() {
    this.timer = clearInterval(this.timer);
    this.toggle.textContent = "Play";
  }
}
