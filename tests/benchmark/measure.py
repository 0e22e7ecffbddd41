"""One command's wall time and peak memory, under a cap on each."""
import os
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path

REFERENCE = "/usr/bin/perf"
MB = 10**6
# A run longer than this is steady enough without repeats.
REPEAT_BELOW_SECONDS = 10


@dataclass(frozen=True)
class Settings:
    perf: str
    folder: Path
    scale: float
    repeats: int
    limit_seconds: float
    limit_mb: int

    @property
    def environment(self) -> dict[str, str]:
        """Neither tool may gain from a user's build-id cache, or wait for a server."""
        return os.environ | {"HOME": str(self.folder), "DEBUGINFOD_URLS": ""}

    def output(self, command: list[str]) -> str:
        done = subprocess.run(command, cwd=self.folder, env=self.environment, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode:
            raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
        return done.stdout


@dataclass(frozen=True, order=True)
class Measurement:
    seconds: float
    peak_mb: float
    # Ended by a cap or an error, so both figures are lower bounds.
    stopped: bool

    def __str__(self) -> str:
        return f"{'stopped: ' * self.stopped}{self.seconds:.3f} s, {self.peak_mb:.0f} MB"


def measure(settings: Settings, command: list[str], piped: Path | None) -> Measurement:
    # The peak comes from GNU time, since a child of Python starts out with Python's own. The time
    # comes from the innermost shell, since starting the rest takes longer than some commands do.
    peak_file, time_file = settings.folder / "peak", settings.folder / "time"
    limit = settings.limit_mb * MB
    timed = ('[ "$2" ] && exec < <(cat "$2"); trap \'kill -KILL $!; wait $!\' TERM; '
             'a=$EPOCHREALTIME; "${@:3}" <&0 & wait $!; status=$?; '
             'echo $a $EPOCHREALTIME >"$1"; exit $status')
    status = subprocess.call(
        ["/usr/bin/time", "--quiet", "--format=%M", f"--output={peak_file}",
         "timeout", "--foreground", str(settings.limit_seconds),
         "bash", "-c", timed, "-", str(time_file), str(piped or ""), *command],
        cwd=settings.folder, env=settings.environment, stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))
    start, end = map(float, time_file.read_text().replace(",", ".").split())
    return Measurement(end - start, int(peak_file.read_text()) * 1024 / MB, status != 0)


def best_of_turns(settings: Settings, commands: list[list[str]],
                  piped: Path | None = None) -> list[Measurement]:
    """The commands take turns, so that a slow spell of the machine falls on all of them."""
    runs: list[list[Measurement]] = [[] for _ in commands]
    for _ in range(settings.repeats):
        for command, done in zip(commands, runs):
            if not any(run.stopped or run.seconds > REPEAT_BELOW_SECONDS for run in done):
                done.append(measure(settings, command, piped))
    return [done[-1] if done[-1].stopped else min(done) for done in runs]
