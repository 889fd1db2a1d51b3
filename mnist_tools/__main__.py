from mnist_tools.cli.process import main

main()
