"""What every protocol needs of HTTP: routes, parsing, errors and the OpenAPI document."""
