"""Plumbing that knows no game and no probability: errors, files, tables, progress and compiling."""
