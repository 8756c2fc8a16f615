"""An engine for the grid games of VGDL, as GVGAI plays them.

`syntax` reads a description and `description` checks it against the tables in `classes`, `effects` and
`endings`. `level` lays the result out as arrays, on which `tick` runs.
"""
