/*
 * The ring behind --overwrite: the newest finished records, up to a size. It lies in our memory and
 * not the kernel's, because a stack can be unwound only while its process's files are at hand.
 */
#pragma once

#include "util/capture/parts/prelude.h"
#include "util/symbol/stored_names.h"

struct flight {
	size_t limit;
	/* Takes the records that are dropped. */
	struct prelude *prelude;
	/* Those before `oldest` have been dropped. */
	struct output records;
	size_t oldest;
	/* The time of the last one that was, or 0. */
	u64 dropped_ns;
	/* The hits of the ring's last whole turn, and the bytes that have come since. */
	struct hits earlier_hits;
	size_t turned;
};

void flight_init(struct flight *flight, size_t limit, struct prelude *prelude);
void flight_deinit(struct flight *flight);

/* `hits` has those of the records so far. Old ones are moved out of it, so that it stays small. */
void flight_add(struct flight *flight, const struct output *records, struct hits *hits);
/*
 * Empties the ring, and puts its records' hits back. The result is borrowed until the next
 * flight_add.
 */
struct output flight_take(struct flight *flight, struct hits *hits);
