"""Battleship put to use: its games for the arena, one shooter alone, and advice in a real game."""
