from memhold.startup import starting_up

with starting_up():
    from memhold.worker.lambda_sweeper import sweeper_handler

    handler = sweeper_handler()
