from memhold.startup import starting_up

with starting_up():
    # The route would load these on its first call, when importing is slower.
    import memhold.mcp.exchange
    import memhold.mcp.server  # noqa: F401
    from memhold.web.lambda_api import api_handler

    handler = api_handler("mcp")
