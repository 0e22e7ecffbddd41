#include "util/wall/serial.h"

/* How many stretches may gather before the short ones among them are dropped. */
#define PRUNE_BATCH 4096

struct sweep {
	struct serial *serial;
	size_t next_change;
	size_t next_late;
	s64 active;
	/* Of the active identities, so that it names the one when there is only one. */
	u32 identity_xor;
	/* The stretches before this index can no longer grow. */
	size_t settled;
	size_t prune_at;
};

/* Settles the stretches that ended before a time, and drops those of them that stayed short. */
static void prune(struct sweep *sweep, u64 before_ns)
{
	struct serial *serial = sweep->serial;
	size_t kept = sweep->settled;

	for (size_t i = kept; i < serial->stretches.count; i++) {
		struct stretch stretch = serial->stretches.items[i];
		bool settled = stretch.time.end_ns <= before_ns;

		if (settled && interval_length(stretch.time) < MIN_STRETCH_NS)
			continue;
		serial->stretches.items[kept++] = stretch;
		sweep->settled += settled;
	}
	serial->stretches.count = kept;
	sweep->prune_at = kept + MAX(kept - sweep->settled, PRUNE_BATCH);
}

/* Joins a piece to the earliest stretch that it continues, and swallows what lies between. */
static void add_piece(struct sweep *sweep, struct stretch piece)
{
	struct serial *serial = sweep->serial;
	u64 reach_ns = MIN(piece.net_ns / 2, MAX_INTERRUPTION_NS);
	u64 start_ns = piece.time.start_ns;
	u64 passed_ns = 0;

	for (size_t i = serial->stretches.count; i-- > sweep->settled;) {
		const struct stretch *earlier = &serial->stretches.items[i];
		u64 gap_ns = start_ns - earlier->time.end_ns;

		if (gap_ns > reach_ns)
			break;
		if (earlier->identity != piece.identity)
			continue;
		passed_ns += earlier->net_ns;
		if (gap_ns > earlier->net_ns / 2)
			continue;
		piece.time.start_ns = earlier->time.start_ns;
		piece.net_ns += passed_ns;
		passed_ns = 0;
		serial->stretches.count = i;
	}
	vec_push(&serial->stretches, piece);
	if (serial->stretches.count >= sweep->prune_at && start_ns > MAX_INTERRUPTION_NS)
		prune(sweep, start_ns - MAX_INTERRUPTION_NS - 1);
}

static void count_time(struct sweep *sweep, struct interval time)
{
	u64 length_ns = interval_length(time);
	bool is_one = sweep->active == 1;

	if (sweep->active > 1) {
		sweep->serial->total_ns[ACTIVE_SEVERAL] += length_ns;
		return;
	}
	sweep->serial->total_ns[is_one ? ACTIVE_ONE : ACTIVE_NONE] += length_ns;
	if (is_one)
		*vec_at_grown(&sweep->serial->alone_ns, sweep->identity_xor) += length_ns;
	add_piece(sweep, (struct stretch){ time, length_ns, is_one ? sweep->identity_xor : NO_ID });
}

/* Takes the next change, unless it comes at or after a time. */
static const struct sort_item *take_change(struct sweep *sweep, u64 end_ns)
{
	const struct sort_item *change = &sweep->serial->changes.items[sweep->next_change];
	const struct sort_item *late = &sweep->serial->late_changes.items[sweep->next_late];
	bool is_late = late->key < change->key;

	if (MIN(late->key, change->key) >= end_ns)
		return NULL;
	sweep->next_late += is_late;
	sweep->next_change += !is_late;
	return is_late ? late : change;
}

static void sweep_window(struct sweep *sweep, struct interval window)
{
	u64 now_ns = window.start_ns;

	for (const struct sort_item *change; (change = take_change(sweep, window.end_ns));) {
		if (change->key > now_ns) {
			count_time(sweep, (struct interval){ now_ns, change->key });
			now_ns = change->key;
		}
		sweep->active += change->value & 1 ? 1 : -1;
		sweep->identity_xor ^= (u32)(change->value >> 1);
	}
	count_time(sweep, (struct interval){ now_ns, window.end_ns });
	prune(sweep, UINT64_MAX);
}

void serial_finish(struct serial *serial, const interval_list *windows)
{
	struct sweep sweep = { .serial = serial };

	sort_by_key(serial->late_changes.items, serial->late_changes.count);
	vec_push(&serial->changes, { .key = UINT64_MAX });
	vec_push(&serial->late_changes, { .key = UINT64_MAX });
	vec_for_each(window, windows)
		sweep_window(&sweep, *window);
	vec_deinit(&serial->changes);
	vec_deinit(&serial->late_changes);
}

void serial_deinit(struct serial *serial)
{
	vec_deinit(&serial->changes);
	vec_deinit(&serial->late_changes);
	vec_deinit(&serial->alone_ns);
	vec_deinit(&serial->stretches);
}
