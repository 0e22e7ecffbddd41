/*
 * What the libFuzzer targets share. Each runs in the scratch folder that tests/fuzz/seeds fills.
 * While an input runs, that folder is the root of every path, and there is one CPU.
 */
#pragma once

#include "builtin.h"
#include "util/base/cursor.h"
#include "util/base/memory.h"

/* Each target defines this. `choice` is the input's last byte, and `input` is the rest. */
void fuzz_one(u8 choice, struct cursor input);

/* Aborts on an error, which is then the harness's own. */
void fuzz_require(struct error *error);
void fuzz_write(const char *path, const void *bytes, size_t size);
/* Runs a command, given as words with one space between. It may fail, but must give a reason. */
void fuzz_command(builtin *run, const char *line);
