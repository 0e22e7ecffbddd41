"""The commands that the rows about recording run."""
import os
import shutil
from pathlib import Path

from inputs import COMPILE, INTERPRET
from measure import Settings

BUILT = Path(__file__).resolve().parents[2] / "build/workloads"


def interpreters(settings: Settings) -> list[str]:
    """One for each CPU."""
    rounds = f"for i in $(seq {max(1, round(10 * settings.scale))}); do {INTERPRET}; done & "
    return ["sh", "-c", rounds * len(os.sched_getaffinity(0)) + "wait"]


def spinners(settings: Settings) -> list[str]:
    return [str(BUILT / "spinners"), "8", str(round(2000 * settings.scale))]


def mixed_work(settings: Settings) -> list[str]:
    """About 50,000 samples of g++, and of a Python with debug information where there is one."""
    plain = "/usr/bin/python3"
    python = INTERPRET.replace(plain, shutil.which("python3.11-dbg") or plain)
    return ["sh", "-c", "".join(
        f"timeout {seconds * settings.scale} sh -c 'while :; do eval \"$0\"; done' \"${i}\"; "
        for i, seconds in ((1, 8), (2, 4.5))) + "true", "sh", f"g++ {COMPILE}", python]


def libraries(settings: Settings) -> list[str]:
    folder = settings.folder / "libraries"
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{i}.so" for i in range(200)]
    for path in paths:
        if not path.exists():
            source = path.with_suffix(".c")
            source.write_text(
                f"void work(void) {{ for (volatile int i = -{path.stem}; i < 3000000; i++); }}\n")
            settings.output(["cc", "-O2", "-g", "-shared", "-fPIC", "-o", str(path), str(source)])
    return [str(BUILT / "load_all"), *map(str, paths)]
