from suffrage.cli import main

main()
