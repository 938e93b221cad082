"""HTTP: the app factory, request parsing, errors, and the Lambda and local wiring."""
