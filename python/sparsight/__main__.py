from sparsight.cli import main

main()
