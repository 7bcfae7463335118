"""Runs cprof beside its peers, in the current folder, and prints Markdown tables.

Usage: bench.py [--real FOLDER] [SECTION...]

Peers are looked for on PATH, and left out if they are missing: pprof (a current one; Debian's
comes with go), stackcollapse-perf.pl, inferno-collapse-perf, flamegraph.pl, perf, llvm-symbolizer,
uftrace and valgrind.
"""

import argparse
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import inputs
from measure import Job, compare, heading, medians, megabytes, milliseconds, row

DEBIAN_FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


def peers(*commands: str) -> dict[str, str]:
    return {c.split()[0]: c for c in commands if shutil.which(c.split()[0])}


def pprofs(words: str) -> dict[str, str]:
    folder = subprocess.check_output(["go", "env", "GOTOOLDIR"], text=True).strip()
    found = {"pprof": shutil.which("pprof"), "Debian's": shutil.which(f"{folder}/pprof")}
    return {name: f"{path} -symbolize=none {words}" for name, path in found.items() if path}


def merge_jobs(folder: str) -> list[Job]:
    name = f"{len(list(Path(folder).iterdir()))} files of {Path(folder).name}"
    return [Job(f"merge {name} to {to}", f"cprof-merge --to {to} {folder}",
                pprofs(f"-proto {folder}/*"), memory=True) for to in ("cprof", "pprof")]


def merged(folder: str) -> str:
    return inputs.make(f"{Path(folder).name}-merged.pb.gz",
                       f"cprof-merge --to pprof -o $out {folder}")


def top_job(path: str) -> Job:
    return Job(f"--top of {Path(path).name}", f"cprof-report {path}", pprofs(f"-top {path}"))


def view_jobs(path: str) -> list[Job]:
    """Each view and filter, against the nearest thing that pprof has."""
    table = subprocess.check_output(["cprof-report", "--format", "tsv", path], text=True)
    word = table.splitlines()[1].split("\t")[2].split(".")[-1].split(":")[-1]
    pairs = {
        "--histogram": "-top", "--by line": "-top -lines", "--info": "-top",
        "--collapsed": "-traces", "--tree": "-tree", "--flamegraph": "-traces",
        f"--callers {word}": f"-peek {word}", f"--source {word}": f"-list {word}",
        f"--base {path}": f"-top -diff_base {path}", "--fold-recursion": "-top",
        "--section '*[a-m].*'": "-top -show '[a-m][.]'", "--hide-system": "-top -hide ^runtime",
        **{f"--{name} a.*e": f"-top -{name.replace('-', '_')} a.*e"
           for name in ("focus", "ignore", "hide", "show", "show-from", "prune-from")},
    }
    library = inputs.program("hot_spots", "examples/hot_spots.c", "-lcprofio")
    return [
        top_job(path),
        Job("--top through a pipe", f"cat {path} | cprof-report -", pprofs(f"-top {path}")),
        *(Job(" ".join(own.split()[:2 if "by" in own[:4] else 1]), f"cprof-report {own} {path}",
              pprofs(f"{theirs} {path}")) for own, theirs in pairs.items()),
        Job("cprof-filter", f"cprof-filter --hide a.*e --to pprof {path}",
            pprofs(f"-proto -hide a.*e {path}")),
        Job("library: load, filter, aggregate, walk", f"{library} '*[a-m].*' {path}",
            pprofs(f"-top -lines -show '[a-m][.]' {path}")),
        *(Job(f"convert to {to}", f"cprof-convert --to {to} {path}",
              pprofs(f"{theirs} {path}"))
          for to, theirs in (("cprof", "-proto"), ("pprof", "-proto"), ("speedscope", "-traces"),
                             ("callgrind", "-callgrind"))),
    ]


def merging() -> None:
    go = inputs.go_profiles()
    compare("Merging", merge_jobs(f"{go}/cpu") + merge_jobs(f"{go}/heap"))


def views() -> None:
    go = inputs.go_profiles()
    compare("Views of a merged heap profile",
            view_jobs(merged(f"{go}/heap")) + [top_job(merged(f"{go}/cpu"))])


def real(folder: Path) -> None:
    """Each folder of pprof files is merged, and the largest other pprof file is viewed."""
    fleets = [path for path in [folder, *sorted(folder.iterdir())]
              if path.is_dir() and {p.name[-6:] for p in path.iterdir()} == {".pb.gz"}]
    compare("Merging real profiles", [job for path in fleets for job in
                                      [*merge_jobs(str(path)), top_job(merged(str(path)))]])
    files = [path for path in folder.rglob("*") if path.is_file()]
    for path in sorted(files, key=lambda p: -p.stat().st_size):
        check = ["cprof-report", "--from", "pprof", str(path)]
        if subprocess.run(check, capture_output=True).returncode == 0:
            compare(f"Views of {path.name}", view_jobs(str(path)))
            return


def formats() -> None:
    stacks = inputs.folded("stacks.folded", 10000, 3000, 25)
    flamegraph = shutil.which("flamegraph.pl") or f"perl {DEBIAN_FLAMEGRAPH}"
    jobs = [Job("6 MB of collapsed stacks to a flame graph", f"cprof-report --flamegraph {stacks}",
                {"flamegraph.pl": f"{flamegraph} {stacks}"})]
    if shutil.which("perf"):
        text, data = inputs.perf_text(), inputs.perf_data()
        scripts = peers(f"stackcollapse-perf.pl {text}", f"inferno-collapse-perf {text}")
        jobs += [
            Job("100 MB of perf script text to collapsed stacks",
                f"cprof-report --collapsed {text}", scripts, memory=True),
            Job("the same through a pipe", f"cat {text} | cprof-report --collapsed -", scripts),
            Job("perf.data with DWARF stacks to collapsed stacks",
                f"cprof-report --collapsed {data}",
                {"perf script": f"perf script -i {data}",
                 "perf script --no-inline": f"perf script --no-inline -i {data}"}),
        ]
        varied = inputs.varied_perf_text()
        jobs.append(Job("perf script text of a C++ compile, with no repeats",
                        f"cprof-report --collapsed {varied}",
                        peers(f"stackcollapse-perf.pl {varied}",
                              f"inferno-collapse-perf {varied}")))
    listed, profile = inputs.addresses(4000)
    jobs.append(Job("symbolize 4,000 addresses in python3.11d", f"cprof-report {profile}",
                    peers(f"llvm-symbolizer -i -e {inputs.PYTHON} @{listed}")))
    speedscope = inputs.make("stacks.json", f"cprof-convert --to speedscope -o $out {stacks}")
    jobs.append(Job("read speedscope JSON", f"cprof-report {speedscope}",
                    {"Python's json.load alone":
                     f"python3 -c 'import json; json.load(open(\"{speedscope}\"))'"}))
    compare("Other formats", jobs)


def recording() -> None:
    work = f"{inputs.WORKLOAD} 300"
    runs = {"no recorder": work} | {
        f"cprof-record --backend {backend}, first table":
        f"cprof-record --backend {backend} -o {backend}.cprof {work} "
        f"&& cprof-report {backend}.cprof"
        for backend in ("perf", "timer")}
    if shutil.which("perf"):
        record = f"perf record -q -F 999 --call-graph dwarf -o run.data {work}"
        runs |= {"perf record": record,
                 "perf record, perf script --no-inline":
                 f"{record} && perf script --no-inline -i run.data"}
    heading("Recording python3.11d at 999 Hz", "run", "time", "added", "file")
    times = medians(list(runs.values()))
    for (name, command), taken in zip(runs.items(), times):
        size = f"{Path(command.split()[command.split().index('-o') + 1]).stat().st_size:,} B" \
            if " -o " in command else ""
        row(name, milliseconds(taken), f"{(taken - times[0]) * 1000:.0f} ms", size)


def counting() -> None:
    counted = inputs.program("counted", "tests/bench/calls.c", "-finstrument-functions -lcprofrt")
    traced = inputs.program("traced", "tests/bench/calls.c", "-finstrument-functions")
    plain = inputs.program("plain", "tests/bench/calls.c", "")
    compare("Counting", [Job(
        "30 million calls, up to the table",
        f"cprof-record --count -o calls.cprof {counted} && cprof-report calls.cprof",
        peers(f"uftrace record {traced}",
              f"valgrind --tool=callgrind --callgrind-out-file=out {plain}"))])
    shutil.rmtree("uftrace.data", ignore_errors=True)
    shutil.rmtree("uftrace.data.old", ignore_errors=True)
    scopes = inputs.program("scopes", "tests/bench/scopes.c", "-lcprofrt")
    heading("Scopes, in ns", "timing", "two clock readings", "`CPROF_SCOPE`", "begin and end")
    for state, start in (("on", "cprof-record --scopes -o out"), ("off", "")):
        row(state, *subprocess.check_output([*start.split(), scopes], text=True).split())


def scaling() -> None:
    tiny = inputs.folded("tiny.folded", 3, 5, 3)
    compare("Tiny inputs", [
        *(Job(tool, f"{tool} -o out {tiny}")
          for tool in ("cprof-merge", "cprof-convert", "cprof-filter", "cprof-report")),
        Job("cprof-record true", "cprof-record -o out true", peers("perf record -q -o out true"))])
    heading("Ten times the input", "more", "view", "usual", "ten times", "ratio")
    shapes = {"samples": ((20000, 500, 20), (200000, 500, 20)),
              "functions": ((20000, 20000, 5), (200000, 200000, 5)),
              "depth": ((20, 500, 10000), (20, 500, 100000))}
    for name, sizes in shapes.items():
        files = [inputs.folded(f"{name}-{stacks}-{depth}.folded", stacks, functions, depth)
                 for stacks, functions, depth in sizes]
        for view in ("--top", "--collapsed", "--tree", "--flamegraph"):
            small, large = medians([f"cprof-report {view} {file}" for file in files])
            row(name, view, milliseconds(small), milliseconds(large), f"{large / small:.1f}")
    heading("Fleets, with --drop-labels pid,tid", "files", "time", "files a second", "memory")
    for count in (1000, 10000, 100000):
        command = f"cprof-merge --drop-labels pid,tid -o out {inputs.fleet(count)}"
        taken, = medians([command])
        row(f"{count:,}", milliseconds(taken), f"{count / taken:,.0f}",
            f"{megabytes(command):.1f} MB")


def main() -> None:
    sections: dict[str, Callable[[], None]] = {
        run.__name__: run for run in (merging, views, formats, recording, counting, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", type=Path)
    parser.add_argument("sections", nargs="*", help=" ".join(["real", *sections]))
    options = parser.parse_args()
    if options.real:
        sections = {"real": lambda: real(options.real), **sections}
    for name in options.sections or sections:
        sections[name]()


if __name__ == "__main__":
    main()
