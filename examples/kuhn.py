"""Kuhn poker: three cards, an ante of one chip each, and one bet.

Try it: battlebayes tournament --rules examples/kuhn.py:Kuhn
"""

CARDS = "JQK"
ENDINGS = {("check", "check"): 1, ("bet", "call"): 2}


class Kuhn:
    """A state is the actions so far: the two cards dealt, and then the betting."""

    seats = 2

    def start(self):
        return ()

    def turn(self, state):
        if len(state) < 2:
            return "chance"
        return None if state[-1] == "fold" or state[-2:] in ENDINGS else len(state) % 2

    def actions(self, state):
        if len(state) < 2:
            return [card for card in CARDS if card not in state]
        return ["fold", "call"] if state[-1] == "bet" else ["check", "bet"]

    def after(self, state, action):
        return (*state, action)

    def seen(self, state, seat):
        shown = ("against", state[1 - seat]) if state[-2:] in ENDINGS else ()
        return " ".join(state[seat : seat + 1] + state[2:] + shown)

    def payoffs(self, state):
        if state[-1] == "fold":
            winner, chips = len(state) % 2, 1
        else:
            winner, chips = int(CARDS.index(state[1]) > CARDS.index(state[0])), ENDINGS[state[-2:]]
        return [chips if seat == winner else -chips for seat in (0, 1)]
