"""The commands that this package adds to `battlebayes`."""

import typer

app = typer.Typer()
