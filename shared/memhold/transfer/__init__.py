"""Export and import: the file, the folder of notes, and the routes that merge them into a store."""
