"""Agents for grid games. They see observations and may copy and advance the state, and nothing more.

`yolo` asks its `scout` first, which searches over many ticks with `planner` and `width` and follows the
`route` that they find. The other ticks go to `uct`. All are led by `guide`, which reads the knowledge base.
`mcts` is the plain baseline. `explorer` does without the simulator: it has the learned model as its
`imagination`, and searches that with `lookahead` and `planner`.
"""
