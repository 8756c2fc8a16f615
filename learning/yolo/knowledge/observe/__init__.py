"""From steps of play to counts. Nothing here is a rule yet, and all of it is saved."""
