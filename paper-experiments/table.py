"""Verifies the models of expected.csv and prints each checker's verdict and time beside the archived times.

usage: table.py CAGEN [OPTIONS FOR `cagen verify`]

Exits with 1 if a verdict is not the expected one. A checker that gives up on an obligation is no failure as long as
another decides it.
"""

import csv
import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ARCHIVED = ["cbmc", "seahorn", "nuxmv"]


def verify(cagen, options, model):
    command = [cagen, "verify", "--format", "json", *options, str(HERE / model)]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1, 3):
        sys.exit(f"{model}: cagen failed with exit status {done.returncode}")
    return {found["name"]: found for found in json.loads(done.stdout)["obligations"]}


def verdict(name, steps):
    return f"{name} in step {steps}" if steps else name


def print_table(rows):
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())


def compare(model, expected, results):
    """Prints the model's table, and returns what was not expected."""
    checkers = list(dict.fromkeys(answer["checker"] for found in results.values() for answer in found["checkers"]))
    archived = [name for name in ARCHIVED if any(row[name] for row in expected)]
    rows = [["obligation", "verdict", *checkers, *(f"archived {name}" for name in archived)]]
    surprises = [f"{name} is not expected" for name in results.keys() - {row["obligation"] for row in expected}]
    for row in expected:
        found = results.get(row["obligation"], {"verdict": "missing", "checkers": []})
        wanted, given = verdict(row["verdict"], row["steps"]), verdict(found["verdict"], found.get("steps"))
        if given != wanted:
            surprises.append(f"{row['obligation']} should be {wanted}, but is {given}")
        answers = {answer["checker"]: f"{answer['verdict']} {answer['seconds']:.3f}" for answer in found["checkers"]}
        rows.append([row["obligation"], given, *(answers.get(name, "") for name in checkers), *map(row.get, archived)])
    print(f"\n{model}")
    print_table(rows)
    return [f"{model}: {surprise}" for surprise in surprises]


def main(cagen, *options):
    with open(HERE / "expected.csv", newline="", encoding="utf-8") as file:
        expected = list(csv.DictReader(file))
    print("Times are in seconds. The archived ones are from the authors' machine, where CBMC checked 256 steps.")
    surprises = []
    for model in dict.fromkeys(row["model"] for row in expected):
        surprises += compare(model, [row for row in expected if row["model"] == model], verify(cagen, options, model))
        sys.stdout.flush()
    if surprises:
        sys.exit("\n" + "\n".join(surprises))
    print("\nAll verdicts are as expected.")


if __name__ == "__main__":
    main(*sys.argv[1:])
