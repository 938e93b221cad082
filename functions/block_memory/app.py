from memhold.runtime.startup import starting_up

with starting_up():
    from memhold.runtime.lambda_api import api_handler

    handler = api_handler("block_memory")
