"""Outside bots: how they are named, the processes that they run in, and trying them out."""
