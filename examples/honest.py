class Honest:
    """Plays Kuhn poker by its card: it bets only a king, and folds only a jack."""

    def act(self, view):
        card = view.seen[0]
        if "call" in view.actions:
            return "fold" if card == "J" else "call"
        return "bet" if card == "K" else "check"
