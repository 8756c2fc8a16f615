"""Two ways to sum exactly over all layouts.

`branching` settles ships in a tree of `nodes` until five are left, and `counting` counts those at once from
tables of their `clashes`. The `sweep` suits fleets of many ships: it takes equal ships together as `kinds`,
and passes forward and back over the `sweep_graph`, in which every layout is a path.
"""
