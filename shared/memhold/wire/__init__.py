"""What the client and the server share: field types, JSON input, validation, URLs and paging."""
