"""The layout of the tables in which `model` hands its lessons to the kernels."""

from learning.yolo.observation import MAX_TYPES

MOVING = MAX_TYPES + 1
"""Among the types touched at once, this stands for the avatar's trying to move."""

# Columns of `contacts`, by type, for one avatar type and one inventory. First the type's traits:
BLOCKS = 0  # the probability that it blocks the avatar
PUSHABLE = 1
COMPANION = 2  # the type whose touch changes this one's effect, or `MOVING`, or -1
MATTERS = 3  # whether it can bear on the avatar at all
CYCLE = 4  # 0 for a type that stays put
RANDOM = 5
LIFETIME = 6
BROOD_KILLS, BROOD_PERIOD = 7, 8  # the probability that it spawns the avatar's death, on every nth tick
STANDS_FOR = 9  # as a companion: itself, or the first of several that act alike
TRAITS = 10
# Then an effect for each of: a touch, a bump, and a touch with the companion. `KILLS` and `ACTS` (that
# anything happens) are probabilities; the rest describe the likeliest effect, and `EFFECT` is its number.
KILLS, ACTS, DIES, REMOVES, CARRIES, EXIT, EFFECT = range(7)
EFFECT_COLUMNS = 7
TOUCHED, BUMPED, ACCOMPANIED = (TRAITS + at * EFFECT_COLUMNS for at in range(3))
# In the edge's row, `BROOD_KILLS` is the probability of dying with no cause in sight.

# Columns of `fates`, by two types: the probabilities that the second removes the first and that it stops
# it being pushed; the points for that removal, and the type left in its place, plus one.
VANISHES, STOPS, POINTS, LEAVES = range(4)
FATE_COLUMNS = 4
