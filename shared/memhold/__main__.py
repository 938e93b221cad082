from memhold.cli.main import main

main()
