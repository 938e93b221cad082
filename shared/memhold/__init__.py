"""Memory for AI agents, in your own AWS account or on a laptop."""
