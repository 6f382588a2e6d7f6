"""Whether the command's time and memory grow linearly with the readings, to run and to resume.

Usage: python -m benchmarks.resume [--readings 100000]

The command runs in a process of its own against a loopback fake. Its own CPU time is counted, since
the fake's says nothing about us. That includes the summary and the report.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from quizharness.testing import FakeEndpoint, label_biased

OPTIONS = ["Red", "Green", "Blue", "Yellow"]


def measure(command):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run_and_resume(readings):
    fake = FakeEndpoint("quizharness", label_biased({"A": 3}))
    with tempfile.TemporaryDirectory() as folder, fake.serve():
        quiz = Path(folder, "colours.jsonl")
        with quiz.open("w") as file:
            for number in range(readings // len(OPTIONS)):
                text = f"Which of these colours does entry {number} of the catalogue describe?"
                options = [f"{colour} {number}" for colour in OPTIONS]
                print(json.dumps({"question": text, "choices": options, "answer": "B"}), file=file)
        command = [sys.executable, "-m", "quizharness", "run", str(quiz), "--no-explain"]
        command += ["--api", fake.url, "--outdir", folder]
        return {"run": measure(command), "resume": measure(command)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--readings", type=int, default=100_000)
    readings = parser.parse_args().readings
    tenth, whole = run_and_resume(readings // 10), run_and_resume(readings)
    for step, (seconds, megabytes) in whole.items():
        print(
            f"{step:<7}{readings:,} readings: {seconds:5.1f} s of CPU, "
            f"{seconds / tenth[step][0]:4.1f}x that of a tenth as many; peak {megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
