"""Freeze tag, and models of how the other side steers."""
