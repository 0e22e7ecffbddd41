"""The recordings that both tools read. They are made once, from real programs."""
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import MB, REFERENCE, Settings

HERE = shlex.quote(str(Path(__file__).resolve().parent))
UNKEPT = tempfile.TemporaryDirectory()
TYPESCRIPT = "/usr/share/nodejs/typescript"
COMPILE = f"-O2 -g -c {HERE}/regex.cc -o /dev/null"
INTERPRET = f"/usr/bin/python3 {HERE}/interpret.py"
# The compiler checks its own source. Its errors about that source do not matter.
CHECK_TYPES = (f"cp {TYPESCRIPT}/lib/typescript.js big.ts; node --perf-basic-prof "
               f"{TYPESCRIPT}/bin/tsc --noEmit --target es2020 big.ts; rm -f isolate-*.log")


@dataclass(frozen=True)
class Input:
    name: str
    recorder: str
    # Shell commands, each repeated for that many seconds at full scale, or for 0 run once.
    phases: tuple[tuple[str, float], ...]
    # Only our perf can record it.
    is_ours: bool = False
    # It is written to a pipe, and read from one.
    is_piped: bool = False
    rewrite: Callable[[Path], None] | None = None

    @property
    def is_of_machine(self) -> bool:
        return self.recorder.startswith("sched")


FLAT = Input("flat", "record -F 20000", ((f"g++ {COMPILE}", 35), (INTERPRET, 15)))
DEEP = Input("deep", "record -F 20000 -g", ((CHECK_TYPES, 45),))
GARBAGE = Input("garbage", "record -F 20000 -g", ((f"clang++ {COMPILE}", 25),))
DWARF = Input("dwarf", "record --call-graph dwarf",
              ((f"g++ {COMPILE}", 8), (f"python3.11-dbg {HERE}/interpret.py", 4.5)))
WAITS = Input("waits", "record --off-cpu",
              ((f"{REFERENCE} bench sched messaging -t -g 5 -l 3000", 0), (f"g++ {COMPILE}", 15)),
              is_ours=True)
# These two record the whole machine, so they are not kept.
PIPE = Input("pipe", "sched record", ((f"{REFERENCE} bench sched pipe -l 300000", 0),))
MESSAGING = Input("tasks", "sched record -m 64M",
                  ((f"{REFERENCE} bench sched messaging -g 100 -l 200", 0),))


def sample_count(settings: Settings, data: Path) -> int:
    stats = settings.output([REFERENCE, "report", "--stats", "-i", str(data)])
    return int(re.findall(r"SAMPLE events: +(\d+)", stats + "SAMPLE events: 0")[0])


def record(settings: Settings, source: Input, folder: Path) -> None:
    print(f"Recording the {source.name} input", file=sys.stderr)
    scratch = folder / "scratch"
    scratch.mkdir(parents=True, exist_ok=True)
    script = f"cd {shlex.quote(str(scratch))}; " + "".join(
        f"timeout {seconds * settings.scale} sh -c {shlex.quote(f'while :; do {command}; done')}; "
        if seconds else f"{command}; "
        for command, seconds in source.phases) + "true"
    data = scratch / "perf.data"
    into = ["sh", "-c", '"$@" >"$0"', str(data)] if source.is_piped else []
    settings.output([*into, settings.perf if source.is_ours else REFERENCE,
                     *source.recorder.split(), "-N", "-o", "-" if into else str(data), "--",
                     "sh", "-c", script])
    if source.rewrite:
        source.rewrite(data)
    tasks = settings.output([REFERENCE, "script", "-i", str(data), "-G", "-F", "comm,pid"])
    for pid in set(re.findall(r"\bnode +(\d+)", tasks)):
        if (jit_map := Path(f"/tmp/perf-{pid}.map")).exists():
            shutil.move(jit_map, folder)
    data.rename(folder / data.name)
    shutil.rmtree(scratch)


@contextmanager
def prepared(settings: Settings, source: Input) -> Iterator[Path]:
    """Both tools look for JIT maps in /tmp, so the cached ones stand there meanwhile."""
    home = Path(UNKEPT.name) if source.is_of_machine else settings.folder
    folder = home / f"{source.name}-{settings.scale:g}"
    data = folder / "perf.data"
    if not data.exists():
        record(settings, source, folder)
    with ExitStack() as undo:
        for cached in folder.glob("perf-*.map"):
            placed = Path("/tmp", cached.name)
            if placed.exists():
                raise SystemExit(f"{placed} is in the way; remove it, or {folder}")
            with placed.open("xb") as out:
                undo.callback(placed.unlink)
                out.write(cached.read_bytes())
        yield data


def describe(settings: Settings, source: Input) -> str:
    with prepared(settings, source) as data:
        return (f"{source.name}: {sample_count(settings, data):,} samples, "
                f"{data.stat().st_size / MB:.0f} MB")
