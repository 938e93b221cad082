"""The export and import tool: the file, the folder of notes, and sending them to a server."""
