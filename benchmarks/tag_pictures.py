"""The pictures of docs/tag.md."""

from common import PICTURES
from matplotlib import pyplot

from learning.tag import Game, OpponentModel, Rules, Style, play
from learning.tag.game.animation import animate

if __name__ == "__main__":
    animate(play("bayes", "steer"), PICTURES / "tag.gif")
    style = Style(wall=0.8, inertia=0.3, noise=0.2)
    model = OpponentModel().watch(Game(Rules(it=2, free=3), Style(noise=0.2), style, seed=1).run(25))
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(12, 5.3), layout="constrained")
    model.plot(left)
    model.forecast(1.5).plot(right)
    figure.savefig(PICTURES / "tag_model.png", dpi=85)
