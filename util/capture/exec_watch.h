/*
 * Reads the arguments of processes from /proc, on the thread that drains the rings, since most
 * processes of a build are gone before any other thread hears of them.
 *
 * An exec empties /proc/PID/cmdline, publishes its COMM record, and only then fills the file. So
 * what is read after the record is nothing yet, the right arguments, or those of a later exec or
 * owner of the pid whose own record is by then in a ring. A reading therefore counts only once the
 * next pass over the rings has brought no such record.
 */
#pragma once

#include "util/capture/capture.h"

struct exec_watch;

/* For a capture that has started. It fills capture->arguments, and is NULL if that is. */
struct exec_watch *exec_watch_create(const struct capture *capture);
void exec_watch_destroy(struct exec_watch *watch);

/* Takes the records of each pass, straight after it. */
void exec_watch_pass(struct exec_watch *watch, const struct output *records);
/* How long the next pass may be put off, if otherwise it would be for `wait_ms`. */
int exec_watch_wait_ms(const struct exec_watch *watch, int wait_ms);
