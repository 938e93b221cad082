"""Block memory: a message history for each conversation and block of a workflow."""
