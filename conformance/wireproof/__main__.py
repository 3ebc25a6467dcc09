from wireproof.cli import main

main()
