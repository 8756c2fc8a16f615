"""What can be inferred about the other side: styles, changes of style, positions and forecasts."""
