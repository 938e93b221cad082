"""The memory tools, served over the Model Context Protocol."""
