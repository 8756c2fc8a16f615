"""An engine for the grid games of VGDL, as GVGAI plays them.

`syntax` reads a description and `description` checks it against the tables in `classes`, `effects` and
`endings`. `tables` writes the result into the `records` of a world, `level` places the sprites, and `tick`
plays on them with the `behaviours` and `collisions`.
"""
