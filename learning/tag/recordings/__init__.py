"""The games of a saved run: how their tracks are kept, replayed in the report, and learned from."""
