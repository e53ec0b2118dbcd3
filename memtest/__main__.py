from memtest._cli import main

main()
