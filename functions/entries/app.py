from memhold.startup import starting_up

with starting_up():
    from memhold.web.lambda_api import api_handler

    handler = api_handler("entries")
