"""`battlebayes serve`: advice, play and runs in the browser. A thin face, with no game logic of its own."""
