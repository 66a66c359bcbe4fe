"""Train, predict, explain, audit and evaluate."""
