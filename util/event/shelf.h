/*
 * Room for more counters than the limit on open files allows. That limit holds for each table of
 * descriptors, and a thread may have a table of its own (unshare(2), CLONE_FILES). A shelf is such
 * a thread. It starts with a copy of every open descriptor, under the same numbers, so its maker
 * can close its own. Only jobs that run on the shelf can use the copies.
 */
#pragma once

#include "util/base/types.h"

struct shelf;

/* NULL if the system refuses the thread or its table. */
struct shelf *shelf_create(void);
/* Closes all its descriptors. */
void shelf_destroy(struct shelf *shelf);

/* Returns when the job is done. Any thread may call it, a job too. With no shelf, just calls it. */
void shelf_run(struct shelf *shelf, void (*job)(void *context), void *context);

/* The way back from shelves. It serves those that are made after it. */
struct hatch;

/* NULL if there are no descriptors left for it. */
struct hatch *hatch_create(void);
void hatch_destroy(struct hatch *hatch);
/* Gives the caller a duplicate of one of a shelf's descriptors, or -1. */
int hatch_fetch(struct hatch *hatch, struct shelf *shelf, int fd);
