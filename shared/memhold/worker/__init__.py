"""The stream worker and the sweeper."""
