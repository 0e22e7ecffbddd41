/* The commands. Each takes the NULL-terminated words from its own name on. */
#pragma once

#include "util/base/error.h"

typedef struct error *builtin(char **argv);

builtin cmd_annotate;
builtin cmd_bench;
builtin cmd_buildid_list;
builtin cmd_report;
builtin cmd_sched;
builtin cmd_script;
builtin cmd_stat;
builtin cmd_diff;
builtin cmd_doctor;
builtin cmd_evlist;
builtin cmd_flamegraph;
builtin cmd_export;
builtin cmd_inject;
builtin cmd_list;
builtin cmd_record;
builtin cmd_top;
builtin cmd_version;
