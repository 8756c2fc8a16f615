"""`python tournament.py` is `battlebayes tournament`."""

import sys

from battlebayes.cli import main

if __name__ == "__main__":
    main(["tournament", *sys.argv[1:]])
