"""The commands that this package adds to `battlebayes`."""

import typer

from sensors.commands import agents, locate, maps

app = typer.Typer()
app.command("map")(maps.make_map)
app.command()(locate.locate)
app.command()(agents.explore)
app.command()(agents.quagent)
