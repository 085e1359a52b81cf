from scrubgate.cli.main import main

main()
