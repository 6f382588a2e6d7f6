import typer

from benchmarks.speed.command import compare

if __name__ == "__main__":
    typer.run(compare)
