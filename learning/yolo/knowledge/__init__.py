"""The knowledge base: a game's rules, learned from (state, action, next state).

`observe` reduces each step to counts, `learn` infers the rules from those counts, and `predict` applies the
rules to a state. `base`, `queries` and `report` put them in a user's terms.

1. Watching. A kernel reduces each step to what the avatar tried and touched, what vanished and what was near
   it. A blocked sprite meets others where it tried to go, and USE is taken to make its shot even when that is
   spent too soon to be seen. A turn on the spot is not a move.
2. Credit. A block, death or transformation goes to the suspect that explains most cases most reliably. Score,
   health and resources are split so that they add up in as many steps as possible. A result that recurs on a
   lattice of ticks adds a timer to the suspects. Endings are credited in the same way.
3. Rules. Each pair of kinds gets its classifiers, and each moving kind a gait. A kind never touched is
   guessed from what other kinds of avatar found, or else from the kinds of its sort.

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
