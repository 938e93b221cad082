from memhold.runtime.startup import starting_up

with starting_up():
    # The route would load these on its first call, when importing is slower.
    import memhold.api.mcp.exchange
    import memhold.api.mcp.server  # noqa: F401
    from memhold.runtime.lambda_api import api_handler

    handler = api_handler("mcp")
