from memhold.startup import starting_up

with starting_up():
    from memhold.worker.lambda_indexer import indexer_handler

    handler = indexer_handler()
