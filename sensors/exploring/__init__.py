"""Agents that map a level which they know only through their rays."""
