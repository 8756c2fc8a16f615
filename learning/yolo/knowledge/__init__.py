"""The knowledge base: a game's rules, learned from (state, action, next state).

`watching` turns each step into tallies and a short record. `credit` shares each record's results among the
things that were touched, and `collisions`, `motion` and `endings` learn from that. `model` lays the lessons
out as tables, from which `foresight` predicts. `queries` and `report` put them in a user's terms.
"""
