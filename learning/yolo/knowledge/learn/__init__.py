"""From counts to rules, each with the probability that it is true."""
