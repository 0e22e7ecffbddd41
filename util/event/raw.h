/* Raw events: which bits they may have, and which generic events they stand for. */
#pragma once

#include "arch/x86/event_table.h"
#include "util/event/event.h"
#include "util/event/event_name.h"
#include "util/event/pmu.h"

/* Reads a name such as "r1a8". */
bool raw_parse(const char *name, u64 *config);
/* Refuses bits that the kernel would drop, by the PMU's terms, or without those by the table. */
MUST_CHECK struct error *raw_check(const struct pmu *pmu, const struct x86_cpu *cpu, u64 config);
/* The generic event that a core PMU's attr counts, in `arena`, or NULL. Cache events come last. */
const struct generic_event *raw_find_generic(const struct x86_cpu *cpu,
					     const struct perf_event_attr *attr,
					     struct arena *arena);
/* Keeps what a generic event counts, before its attr is given a PMU or a raw code. */
void event_remember_generic(struct event *event, struct arena *arena);

/* What this machine's table has for a hardware or cache event. */
struct hw_code raw_code_of(const struct perf_event_attr *attr);
/* Puts the table's code in place of a generic event, if there is one and a PMU to count it. */
bool raw_substitute(struct perf_event_attr *attr);
