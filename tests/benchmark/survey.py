"""Every command that reads a recording, on every shape and size, against one target."""
from rows import Speed
from shapes import SHAPES, SIZES, sized

TIMES_FASTER = 3
# Where Debian's perf lacks a command, it prints what the usual tool would start from.
OF_SAMPLES: dict[str, tuple[str, str | None]] = {
    "report": ("report --stdio", None),
    "self": ("report --stdio --no-children -g none", None),
    "dso": ("report --stdio --sort comm,dso -g none", None),
    "stats": ("report --stats", None),
    "header": ("report --header-only", None),
    "dump": ("report -D", None),
    "script": ("script", None),
    "fields": ("script -F comm,tid,time,ip", None),
    "evlist": ("evlist", None),
    "buildids": ("buildid-list", None),
    "hits": ("buildid-list --with-hits", None),
    "annotate": ("annotate --stdio", None),
    "diff": ("diff {} {}", None),
    "inject": ("inject --embed -o scratch.data", "script"),
    "flamegraph": ("flamegraph -o -", "script"),
    "folded": ("export --format folded", "script"),
    "pprof": ("export --format pprof", "script"),
    "firefox": ("export --format firefox", "script"),
}
OF_SWITCHES: dict[str, tuple[str, str | None]] = {
    "latency": ("sched latency", None),
    "timehist": ("sched timehist", None),
    "summary": ("sched timehist -s", None),
    "map": ("sched map", None),
    "why": ("sched why", "sched timehist -w"),
    "script": ("sched script", None),
    "report": ("report --stdio", None),
    "trace": ("export --format trace", "script"),
}

SURVEY = {
    f"survey-{source.name}-{size}-{name}": Speed(ours, sized(source, size), TIMES_FASTER,
                                                 theirs=theirs)
    for source in SHAPES for size in SIZES
    for name, (ours, theirs) in (OF_SWITCHES if source.is_of_machine else OF_SAMPLES).items()
    if not (source.is_piped and name in ("diff", "annotate"))
}
