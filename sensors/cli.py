"""The commands that this package adds to `battlebayes`."""

import typer

from sensors.commands import agents, maps

app = typer.Typer()
app.command("map")(maps.make_map)
app.command()(agents.explore)
app.command()(agents.quagent)
