"""The knowledge base: a game's rules, learned from (state, action, next state).

`observe` reduces each step to counts, `learn` infers the rules from those counts, and `predict` applies the
rules to a state. `base`, `queries` and `report` put them in a user's terms.

Glossary:

kind        The number of a sprite type. The number after the last stands for the edge of the field.
way         A direction, numbered as the actions are; NIL is none.
side        The way from the avatar to a sprite, before they touch; NIL if they touched already.
held        The avatar's health and resources.
shot        What USE makes.
tally       A running count about one kind or a pair, such as how often it moved.
record      What happened in one step, without positions: what was tried, touched and removed.
census      How many sprites of each kind are left.
source      A possible cause of a step's results: a touch, a blocked move, USE, a timer, two others meeting.
effect      What one source does.
companion   A kind that changes another's effect when both are touched, as a log does that of water.
barrier     A kind that turns back another which moves by itself.
gait        How a kind moves by itself.
brood       A kind that another spawns.
"""
