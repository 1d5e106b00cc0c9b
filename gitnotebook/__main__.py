from gitnotebook.cli.entry import main

main()
