from quizharness.cli import main

main()
