"""The run's state and dials, its episodes, and the list of runs."""
