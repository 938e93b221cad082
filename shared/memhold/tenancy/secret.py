"""Making a token's secret, for minted tokens and for the embedded server's admin alike."""

import secrets


def new_secret() -> str:
    # The prefix lets secret scanners, and people, tell what it is.
    return f"mh_{secrets.token_urlsafe(32)}"
