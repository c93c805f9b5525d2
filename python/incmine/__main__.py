from incmine.cli import main

main(prog_name="incmine")
