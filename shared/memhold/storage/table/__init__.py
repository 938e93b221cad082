"""The storage interface, with DynamoDB and SQLite behind it."""
