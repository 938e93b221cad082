from memhold.runtime.startup import starting_up

with starting_up():
    from memhold.runtime.lambda_workers import indexer_handler

    handler = indexer_handler()
