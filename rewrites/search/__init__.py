"""Running the rules in an e-graph and extracting the cheapest schedules."""
