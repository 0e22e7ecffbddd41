"""What is compared, and the targets. A new row is an entry in ROWS."""
import re
import shlex
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from inputs import (DEEP, DWARF, FLAT, GARBAGE, INTERPRET, MESSAGING, PIPE, WAITS, Input,
                    prepared, sample_count)
from measure import REFERENCE, Settings, best_of_turns
from workloads import BUILT, interpreters, libraries, mixed_work, spinners

# Two slowdowns that differ by less than this share are the same.
SLOWDOWN_NOISE = 0.02


@dataclass(frozen=True)
class Result:
    theirs: str
    ours: str
    ratio: str
    target: str
    met: bool


def reading(command: str, data: Path | str | None) -> list[str]:
    """The recording takes the place of each {}, or else is given with -i."""
    words = [str(data) if word == "{}" else word for word in command.split()]
    return words + ["-i", str(data)] if data and "{}" not in command else words


@dataclass(frozen=True)
class Speed:
    """The same command line for both tools, with its output discarded."""
    command: str
    source: Input | None = None
    times_faster: float | None = None
    memory_share: float | None = None
    under_mb: float | None = None
    # A lighter command of Debian's to beat, where its own run does not finish.
    faster_than: str | None = None
    # What Debian's perf runs, where that is not the same command.
    theirs: str | None = None

    def run(self, settings: Settings) -> Result:
        runs = [(settings.perf, self.command), (REFERENCE, self.theirs or self.command)]
        if self.faster_than:
            runs.append((REFERENCE, self.faster_than))
        with prepared(settings, self.source) if self.source else nullcontext() as data:
            piped = data if self.source and self.source.is_piped else None
            ours, theirs, *lighter = best_of_turns(
                settings, [[tool, *reading(command, "-" if piped else data)]
                           for tool, command in runs], piped)
        speed, memory = theirs.seconds / ours.seconds, ours.peak_mb / theirs.peak_mb
        targets = {f"under {run.seconds:.2f} s": ours.seconds < run.seconds for run in lighter}
        if self.times_faster:
            targets[f"{self.times_faster:g}x"] = speed >= self.times_faster
        if self.memory_share:
            targets[f"{self.memory_share:.0%} memory"] = memory <= self.memory_share
        if self.under_mb:
            targets[f"under {self.under_mb:g} MB"] = ours.peak_mb < self.under_mb
        ratio = f"{'>' * theirs.stopped}{speed:.1f}x, {memory:.0%} memory"
        return Result(str(theirs), str(ours), "-" if ours.stopped else ratio,
                      ", ".join(targets) or "finishes", all(targets.values()) and not ours.stopped)


@dataclass(frozen=True)
class Relative:
    """One of our commands against another of ours."""
    command: str
    base: str
    source: Input
    at_most: float

    def run(self, settings: Settings) -> Result:
        with prepared(settings, self.source) as data:
            ours, base = best_of_turns(settings, [[settings.perf, *command.split(), "-i", str(data)]
                                                  for command in (self.command, self.base)])
        ratio = ours.seconds / base.seconds
        return Result("-", str(ours), f"{ratio:.1f}x the time",
                      f"{self.at_most:g}x {self.base}", ratio <= self.at_most)


def recorder(tool: str, options: str) -> list[str]:
    return [tool, "record", *options.split(), "-o", "scratch.data", "--"]


@dataclass(frozen=True)
class Slowdown:
    """The time that a fixed piece of work takes, by its own clock, under each recorder."""
    options: str
    source = None

    def run(self, settings: Settings) -> Result:
        wrappers: list[list[str]] = [
            [], recorder(REFERENCE, self.options), recorder(settings.perf, self.options)]
        turns = [[float(settings.output(wrapper + shlex.split(INTERPRET))) for wrapper in wrappers]
                 for _ in range(3 * settings.repeats)]
        alone, theirs, ours = (min(turn[i] for turn in turns) for i in range(len(wrappers)))
        return Result(f"{theirs / alone - 1:+.1%}", f"{ours / alone - 1:+.1%}",
                      f"{theirs / ours:.2f}x", f"no slower, within {SLOWDOWN_NOISE:.0%}",
                      ours <= theirs * (1 + SLOWDOWN_NOISE))


@dataclass(frozen=True)
class SwitchSlowdown:
    """The same for 10,000 switches a second. Debian's perf has no --off-cpu without BPF."""
    options: str
    at_most: float
    source = None

    def run(self, settings: Settings) -> Result:
        wrappers: list[list[str]] = [[], recorder(settings.perf, self.options)]
        turns = [[float(settings.output([*wrapper, str(BUILT / "waits"), "switcher"]))
                  for wrapper in wrappers] for _ in range(3 * settings.repeats)]
        alone, ours = (min(times) for times in zip(*turns))
        return Result("-", f"{ours / alone - 1:+.1%}", "-", f"under {self.at_most:+.0%}",
                      ours < alone * (1 + self.at_most))


@dataclass(frozen=True)
class Losses:
    """The samples lost while every CPU is busy, as Debian's perf reads each recorder's file."""
    options: str
    work: Callable[[Settings], list[str]]
    source = None

    def count(self, settings: Settings, tool: str) -> tuple[int, str]:
        settings.output(recorder(tool, self.options) + self.work(settings))
        data = settings.folder / "scratch.data"
        read = [REFERENCE, "script", "-i", str(data), "-G", "-F", "tid", "--show-lost-events"]
        in_ring = re.findall(r"PERF_RECORD_LOST lost (\d+)", settings.output(read))
        # The same losses may be stated again in an event's total, whose row has no percentage.
        stats = settings.output([REFERENCE, "report", "--stats", "-i", str(data)])
        in_totals = re.findall(r"LOST_SAMPLES events: +(\d+)$", stats, re.M)
        lost = sum(map(int, in_ring))
        # A kernel can also withhold samples while the rings have room, from any recorder.
        withheld = max(sum(map(int, in_totals)) - lost, 0)
        return lost, (f"{lost:,} of {lost + sample_count(settings, data):,}" +
                      (f" ({withheld:,} withheld)" if withheld else ""))

    def run(self, settings: Settings) -> Result:
        _, theirs = self.count(settings, REFERENCE)
        lost, ours = self.count(settings, settings.perf)
        return Result(theirs, ours, "-", "none", lost == 0)


@dataclass(frozen=True)
class Bandwidth:
    """The best routine of each tool on large buffers, in the same small pages, taking turns.

    Debian's first loop writes zeroes, which some CPUs do twice as fast, so there are many loops.
    Only ours leaves out time lost to other tasks, so a busy machine flatters it.
    """
    benchmark: str
    source = None

    def speeds(self, settings: Settings, tool: str, *options: str) -> list[tuple[float, str]]:
        text = settings.output([tool, "bench", "--format", "simple", "mem", self.benchmark,
                                "-s", f"{max(1, round(256 * settings.scale))}MB", "-l", "20",
                                *options])
        # clzero can only write zeroes, so it does not do the same job.
        return [(float(speed) / 2**30, name.removeprefix("x86-64-"))
                for name, speed in re.findall(r"^# function '(.*?)'.*\n([\d.]+)$", text, re.M)
                if name != "x86-64-clzero"]

    def run(self, settings: Settings) -> Result:
        turns = [(max(self.speeds(settings, REFERENCE)),
                  max(self.speeds(settings, settings.perf, "--no-huge-pages")))
                 for _ in range(settings.repeats)]
        theirs, ours = (max(turn[i] for turn in turns) for i in range(2))
        return Result(f"{theirs[1]} {theirs[0]:.1f} GB/s", f"{ours[1]} {ours[0]:.1f} GB/s",
                      f"{ours[0] / theirs[0]:.2f}x", "faster", ours[0] > theirs[0])


@dataclass(frozen=True)
class FileSize:
    """Bytes for each sample of a compiler and an interpreter, against Debian's raw stacks."""
    options: str
    times_smaller: float
    source = None

    def run(self, settings: Settings) -> Result:
        def per_sample(tool: str, options: str) -> float:
            settings.output(recorder(tool, options) + mixed_work(settings))
            data = settings.folder / "scratch.data"
            size = data.stat().st_size / sample_count(settings, data)
            data.unlink()
            return size

        theirs = per_sample(REFERENCE, "-N --call-graph dwarf")
        ours = per_sample(settings.perf, self.options)
        return Result(f"{theirs:,.0f} B", f"{ours:,.0f} B", f"{theirs / ours:.0f}x",
                      f"{self.times_smaller:g}x", theirs / ours >= self.times_smaller)


@dataclass(frozen=True)
class Aftermath:
    """The time from the workload's end until our report of its stacks has been printed."""
    work: Callable[[Settings], list[str]]
    under_seconds: float = 1
    source = None

    def once(self, settings: Settings) -> float:
        stamped = ["sh", "-c", '"$@" >/dev/null; date +%s.%N', "sh", *self.work(settings)]
        ended = float(settings.output(recorder(settings.perf, "-g") + stamped))
        settings.output([settings.perf, "report", "--stdio", "-i", "scratch.data"])
        return time.time() - ended

    def run(self, settings: Settings) -> Result:
        seconds = min(self.once(settings) for _ in range(settings.repeats))
        return Result("-", f"{seconds:.3f} s", "-", f"under {self.under_seconds:g} s",
                      seconds < self.under_seconds)


REPORT = "report --stdio"
REPORT_SELF = "report --stdio --no-children -g none"

ROWS: dict[str, Speed | Relative | Slowdown | SwitchSlowdown | Losses | Bandwidth | FileSize
           | Aftermath] = {
    "report-flat": Speed(REPORT, FLAT, times_faster=10, memory_share=1),
    "report-graph": Speed(REPORT, DEEP, faster_than=REPORT_SELF, under_mb=500),
    "report-self": Speed(REPORT_SELF, DEEP, times_faster=6, memory_share=0.5),
    "report-garbage": Speed(REPORT, GARBAGE),
    "report-dwarf": Speed(f"{REPORT} --no-inline", DWARF, times_faster=15, under_mb=150),
    **{f"report-{view}": Relative(f"{REPORT} --{view}", REPORT, WAITS, at_most=2)
       for view in ("wall", "locks", "stalls", "latency", "processes")},
    "script-flat": Speed("script", FLAT, times_faster=6),
    "script-graph": Speed("script", DEEP, times_faster=10, memory_share=0.5),
    "script-dwarf": Speed("script", DWARF, times_faster=3, theirs="script --no-inline"),
    "script-garbage": Speed("script", GARBAGE),
    "flamegraph": Speed("flamegraph -o -", DEEP, times_faster=10, theirs="script"),
    "annotate": Speed("annotate --stdio -s variably_modified_type_p", FLAT, times_faster=5),
    "record-true": Speed("record -o scratch.data true", times_faster=10),
    "stat-true": Speed("stat true", times_faster=2),
    "record-slowdown-flat": Slowdown("-F 20000"),
    "record-slowdown-fp": Slowdown("-F 20000 --call-graph fp"),
    "record-slowdown-dwarf": Slowdown("--call-graph dwarf,32768"),
    "record-slowdown-off-cpu": SwitchSlowdown("--off-cpu", at_most=0.1),
    "record-lost-flat": Losses("-F 20000", interpreters),
    "record-lost-fp": Losses("-F 20000 --call-graph fp", interpreters),
    "record-lost-dwarf": Losses("--call-graph dwarf,32768", spinners),
    "record-size": FileSize("-g", times_smaller=20),
    "record-size-z": FileSize("-g -z", times_smaller=100),
    "record-end": Aftermath(mixed_work),
    "record-end-libraries": Aftermath(libraries),
    "sched-latency": Speed("sched latency", PIPE, times_faster=10, under_mb=64),
    "sched-latency-tasks": Speed("sched latency", MESSAGING, times_faster=10, under_mb=64),
    "sched-timehist": Speed("sched timehist", PIPE, times_faster=5),
    "sched-timehist-tasks": Speed("sched timehist", MESSAGING, times_faster=5),
    "sched-script": Speed("script", PIPE, times_faster=6),
    "sched-script-tasks": Speed("script", MESSAGING, times_faster=6),
    "sched-why": Relative("sched why", "sched latency", PIPE, at_most=2),
    "sched-why-tasks": Relative("sched why", "sched latency", MESSAGING, at_most=2),
    "bench-memcpy": Bandwidth("memcpy"),
    "bench-memset": Bandwidth("memset"),
}
