"""The teams that play, from plain steering to planning against an opponent model."""
