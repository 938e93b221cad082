from memhold.runtime.startup import starting_up

with starting_up():
    from memhold.runtime.lambda_workers import sweeper_handler

    handler = sweeper_handler()
