"""Memory for AI agents, in your own AWS account or on a laptop."""

# Written here, since the Lambda layer carries no package metadata.
__version__ = "0.1.0"
