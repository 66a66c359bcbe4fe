from scmfa.cli.main import main

main()
