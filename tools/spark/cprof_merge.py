"""Merges the profiles at a path or glob in any storage that Spark reads.

Each partition goes through cprof-merge, and the partial profiles are merged as a tree.
Options that are not listed here, such as --drop-labels=pid,tid, go to every cprof-merge.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pyspark import SparkConf, SparkContext

EXIT_BAD_INPUT = 1
EXIT_USAGE = 2
TREE_DEPTH = 3
RECURSIVE = "spark.hadoop.mapreduce.input.fileinputformat.input.dir.recursive"


@dataclass(frozen=True)
class Partial:
    """The sum of some inputs, or the verdict that they have none."""

    profile: bytes = b""
    name: str = ""  # for messages
    messages: tuple[str, ...] = ()
    status: int = 0


@dataclass(frozen=True)
class Merger:
    command: tuple[str, ...]

    def run(self, inputs: Iterable[tuple[str, bytes]]) -> Partial:
        """Merges named contents. Raises for a fault that another attempt might not meet."""
        with tempfile.TemporaryDirectory(prefix="cprof-") as folder:
            names: list[str] = []
            for name, content in inputs:
                Path(folder, f"{len(names):09}").write_bytes(content)
                names.append(name)
            if not names:
                return Partial()
            done = subprocess.run([*self.command, folder], capture_output=True)
        first, *parts = done.stderr.decode(errors="replace").split(folder + "/")
        said = first + "".join(names[int(part[:9])] + part[9:] for part in parts)
        blames_input = done.returncode == EXIT_BAD_INPUT and len(parts) > 0
        if done.returncode not in (0, EXIT_USAGE) and not blames_input:
            raise RuntimeError(f"{self.command[0]} ended with status {done.returncode}: {said}")
        messages = tuple(said.splitlines())
        if blames_input and "--skip-bad" in self.command and said.count("skipped: ") == len(names):
            return Partial(messages=messages[:-1])  # other partitions may still have good inputs
        return Partial(done.stdout, names[0], messages, done.returncode)

    def combine(self, left: Partial, right: Partial) -> Partial:
        merged = Partial(status=left.status or right.status)
        if not merged.status:
            merged = self.run((side.name, side.profile) for side in (left, right) if side.profile)
        messages = dict.fromkeys(left.messages + right.messages + merged.messages)
        return Partial(merged.profile, merged.name, tuple(messages), merged.status)


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("input", help="a file, folder or glob, or several joined by commas")
    parser.add_argument("-o", "--output", required=True, help="a file on the driver's machine")
    parser.add_argument("--partitions", type=int, help="the least number of tasks")
    parser.add_argument("--command", default="cprof-merge", help="its path on every machine")
    return parser.parse_known_args()


def main() -> int:
    arguments, options = parse_arguments()
    merger = Merger((arguments.command, *options))
    context = SparkContext(appName="cprof-merge", conf=SparkConf().set(RECURSIVE, "true"))
    with context:
        total: Partial = (
            context.binaryFiles(arguments.input, arguments.partitions)
            .filter(lambda file: not file[0].endswith(".old"))
            .mapPartitions(lambda files: [merger.run(files)])
            .treeReduce(merger.combine, depth=TREE_DEPTH)
        )
    for message in total.messages:
        print(message, file=sys.stderr)
    if total.status:
        return total.status
    if not total.profile:
        print(f"{arguments.input}: there are no profiles to merge", file=sys.stderr)
        return EXIT_BAD_INPUT
    return subprocess.run(
        [arguments.command, "-o", arguments.output, "-"], input=total.profile
    ).returncode


if __name__ == "__main__":
    sys.exit(main())
