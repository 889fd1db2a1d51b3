from mnist_tools.cli.app import main

main()
