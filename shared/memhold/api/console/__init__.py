"""The operator's console: static files that call the HTTP API from the browser."""
