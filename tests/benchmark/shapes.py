"""The survey's recordings: several shapes, each in three sizes."""
import shlex
import struct
from dataclasses import replace
from pathlib import Path

from inputs import HERE, Input
from measure import REFERENCE
from workloads import BUILT

# Seconds of recording, which give about 500, 50,000 and 500,000 samples.
SIZES = {"tiny": 0.02, "usual": 1.3, "tenfold": 13}
RECORD = "record -F 40000"
CPUS = 128
TOOLS = (f"head -c 400000 {REFERENCE} | xz >/dev/null; od {REFERENCE} | head -n 100000 | sort "
         ">/dev/null; perl -e '$h{$_ % 9973} .= $_ for 1..500000'")
SHORT_PROGRAMS = "ls /usr/bin | grep -c x; date; sed -n 1p /etc/passwd; awk 'BEGIN {}'; uname"
MANY_LIBRARIES = f"clang++ -fsyntax-only {HERE}/regex.cc; {REFERENCE} version; node -e 0"
RECURSE = shlex.quote(str(BUILT / "recurse"))


def spread_over_cpus(data: Path) -> None:
    """Deals each round's samples to CPUS rings, as a large machine would have written them."""
    content = bytearray(data.read_bytes())
    start, size = struct.unpack_from("QQ", content, 40)
    rings: list[list[bytearray]] = [[] for _ in range(CPUS)]
    at = round_start = start
    while at < start + size:
        kind, _, length = struct.unpack_from("IHH", content, at)
        record = content[at:at + length]
        at += length
        cpu = at * 2654435761 % 2**32 * CPUS >> 32 if kind == 9 else 0
        if kind == 9:
            struct.pack_into("I", record, 32, cpu)
        rings[-1 if kind == 68 else cpu].append(record)
        if kind == 68 or at >= start + size:
            content[round_start:at] = b"".join(b"".join(ring) for ring in rings)
            rings, round_start = [[] for _ in range(CPUS)], at
    data.write_bytes(content)


def shape(name: str, recorder: str, work: str) -> Input:
    return Input(name, recorder, ((f"({work}) >/dev/null", 1),))


SHAPES = [
    shape("processes", RECORD, SHORT_PROGRAMS),
    shape("libraries", RECORD, MANY_LIBRARIES),
    shape("recursion", f"{RECORD} -g", RECURSE),
    replace(shape("cpus", f"{RECORD} --sample-cpu -m 8M", TOOLS), rewrite=spread_over_cpus),
    shape("events", "record -F 15000 -e cpu-clock,task-clock,page-faults,context-switches", TOOLS),
    shape("compressed", f"{RECORD} -z -g", TOOLS),
    replace(shape("piped", RECORD, TOOLS), is_piped=True),
    shape("switches", "sched record -m 32M", f"{REFERENCE} bench sched messaging -g 2 -l 20"),
]


def sized(source: Input, size: str) -> Input:
    return replace(source, name=f"{source.name}-{size}",
                   phases=tuple((work, SIZES[size]) for work, _ in source.phases))
