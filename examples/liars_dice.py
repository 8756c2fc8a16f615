"""One round of Liar's Dice. A bid such as 2x5 claims two fives among all the dice, with top faces wild.

Try it: battlebayes tournament --rules "examples/liars_dice.py:LiarsDice(seats=3, dice=2)"
"""

from typing import NamedTuple


class State(NamedTuple):
    rolls: tuple = ()
    bids: tuple = ()
    challenged: bool = False


class LiarsDice:
    def __init__(self, seats=2, dice=1, faces=6):
        self.seats, self.dice, self.faces = seats, dice, range(1, faces + 1)
        self.ladder = [f"{count}x{face}" for count in range(1, seats * dice + 1) for face in self.faces]

    def start(self):
        return State()

    def turn(self, state):
        if len(state.rolls) < self.seats * self.dice:
            return "chance"
        return None if state.challenged else len(state.bids) % self.seats

    def actions(self, state):
        if self.turn(state) == "chance":
            return self.faces
        return [*self.ladder[self.ladder.index(state.bids[-1]) + 1 :], "liar"] if state.bids else self.ladder

    def after(self, state, action):
        if action == "liar":
            return State(state.rolls, state.bids, challenged=True)
        if action in self.faces:
            return State((*state.rolls, action))
        return State(state.rolls, (*state.bids, action))

    def seen(self, state, seat):
        text = f"dice {self.cup(state, seat)}; bids {' '.join(state.bids)}"
        if state.challenged:
            text += "; shown " + " ".join(self.cup(state, other) for other in range(self.seats))
        return text

    def cup(self, state, seat):
        return "".join(map(str, sorted(state.rolls[seat * self.dice : (seat + 1) * self.dice])))

    def payoffs(self, state):
        count, face = map(int, state.bids[-1].split("x"))
        stands = sum(roll in (face, self.faces[-1]) for roll in state.rolls) >= count
        payoffs = [0] * self.seats
        payoffs[(len(state.bids) - 1) % self.seats] = 1 if stands else -1
        payoffs[len(state.bids) % self.seats] = -1 if stands else 1
        return payoffs
