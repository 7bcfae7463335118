"""Makes the benchmark's inputs in the current folder. Each is kept for the next run."""

import os
import random
import shutil
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PYTHON = "/usr/bin/python3.11d"
WORKLOAD = f"{PYTHON} {SOURCE}/tests/bench/workload.py"


def make(name: str, script: str) -> str:
    """Runs a shell script that writes $out, unless the result is already there."""
    if not Path(name).exists():
        partial = f"partial-{name}"
        shutil.rmtree(partial, ignore_errors=True)
        subprocess.run(["bash", "-e", "-c", script], check=True, stdout=subprocess.DEVNULL,
                       env={**os.environ, "out": partial})
        Path(partial).rename(name)
    return name


def go_profiles() -> str:
    """Folders `cpu` and `heap`: the Go compiler at work on its standard library."""
    return make("go", r"""
        mkdir -p $out/cpu $out/heap
        cat > wrap <<END
#!/bin/sh
tool=\$1; shift
case \$tool\$1 in *compile-V=full) ;; *compile*)
    name=\$(echo \$TOOLEXEC_IMPORTPATH | tr -c 'a-z0-9\n' _).pb.gz
    set -- -cpuprofile $PWD/$out/cpu/\$name -memprofile $PWD/$out/heap/\$name \
        -memprofilerate 16384 "\$@"
esac
exec \$tool "\$@"
END
        chmod +x wrap
        GOCACHE=$PWD/go-cache go build -a -toolexec $PWD/wrap std
        rm -r go-cache; ls -d $out/heap/* | tail -n +101 | xargs rm
        # Older compilers write heap profiles as text.
        for file in $out/heap/*; do
            go tool pprof -proto $(go env GOTOOLDIR)/compile $file > heap; mv heap $file
        done""")


def perf_data() -> str:
    return make("perf.data", f"perf record -q -F 999 --call-graph dwarf -o $out {WORKLOAD} 300")


def perf_text() -> str:
    """One recording, repeated up to 100 MB."""
    return make("perf.txt", f"""
        perf script --no-inline -i {perf_data()} > once.txt
        copies=$((100000000 / $(stat -c %s once.txt) + 1))
        for i in $(seq $copies); do cat once.txt; done > $out""")


def varied_perf_text() -> str:
    """A large program, whose lines repeat far less."""
    return make("varied.txt", """
        echo '#include <regex>
            bool f(char *s) { return std::regex_match(s, std::regex(s)); }' > regex.cc
        perf record -q -F 10000 --call-graph dwarf,16384 -o varied.data g++ -O2 -c regex.cc
        perf script --no-inline -i varied.data > $out; rm varied.data""")


def folded(name: str, stacks: int, functions: int, depth: int) -> str:
    """Random stacks that share their starts, as real ones do."""
    if not Path(name).exists():
        generator = random.Random(1)
        frames: list[str] = []
        with open(name, "w") as out:
            for _ in range(stacks):
                del frames[generator.randrange(depth):]
                while len(frames) < depth:
                    frames.append(f"module::function_{generator.randrange(functions)}")
                print(";".join(frames), generator.randrange(1, 100), file=out)
    return name


def fleet(files: int) -> str:
    """Copies of one small recording, in folders of a thousand."""
    one = make("one.cprof", f"cprof-record -F 99 -o $out {PYTHON} -c pass")
    name = f"fleet-{files}"
    if not Path(name).exists():
        content = Path(one).read_bytes()
        for i in range(files):
            path = Path(name, f"{i // 1000}", f"{i}.cprof")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return name


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def message(*fields: tuple[int, int | bytes]) -> bytes:
    return b"".join(
        varint(number << 3) + varint(value) if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields)


def addresses(count: int) -> tuple[str, str]:
    """Addresses all over PYTHON's code, as a list and as an unsymbolized profile."""
    headers = subprocess.check_output(["readelf", "-lW", PYTHON], text=True).splitlines()
    code = next(line.split() for line in headers if "LOAD" in line and " R E " in line)
    offset, start, size = (int(code[column], 16) for column in (1, 2, 4))
    chosen = random.Random(1).sample(range(start, start + size), count)
    Path("addresses.txt").write_text("".join(f"{address:#x}\n" for address in chosen))
    Path("addresses.pb").write_bytes(message(
        *((6, text) for text in (b"", b"samples", b"count", PYTHON.encode())),
        (1, message((1, 1), (2, 2))),
        (3, message((1, 1), (2, start), (3, start + size), (4, offset), (5, 3))),
        *((4, message((1, i), (2, 1), (3, at))) for i, at in enumerate(chosen, 1)),
        *((2, message((1, i), (2, 1))) for i in range(1, count + 1))))
    return "addresses.txt", "addresses.pb"


def program(name: str, source: str, flags: str) -> str:
    build = Path(shutil.which("cprof-record") or "").parents[1]
    Path(name).unlink(missing_ok=True)
    return "./" + make(name, f"cc -O2 -g -o $out {SOURCE}/{source} -I{SOURCE}/libcprofio/include "
                             f"-L{build}/lib -Wl,-rpath,{build}/lib {flags}")
