"""Agents for grid games. They see observations and may copy and advance the state, and nothing more.

`yolo` searches with `planner` while the world is predictable and with `uct` after that. Both are led by
`guide`, which reads the knowledge base. `mcts` is the plain baseline. `explorer` does without the simulator:
it has the learned model as its `imagination`, and searches that with `lookahead` and `planner`.
"""
