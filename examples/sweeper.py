"""A bot as a program: it shoots every cell in an order drawn from the game's seed."""

import random
import sys

for line in sys.stdin:
    word, *rest = line.split()
    if word == "isready":
        print("ready", flush=True)
    elif word == "cells":
        cells = rest
    elif word == "start":
        queue = random.Random(rest[0]).sample(cells, len(cells))
    elif word == "hide":
        print("fleet random", flush=True)
    elif word == "shoot":
        print("shoot", queue.pop(), flush=True)
