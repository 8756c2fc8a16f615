"""From rules and a state to the risks of each action and the likeliest next state."""
