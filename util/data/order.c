#include "util/data/order.h"

/* The number of sorted entries that are no later than a time. */
static size_t count_until(const struct order_entry *entries, size_t count, u64 time_ns)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = (low + count) / 2;

		if (entries[middle].time_ns <= time_ns)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* Merges two neighbouring runs in place. Only the part in which they overlap moves. */
static void merge_pair(struct order *order, size_t start, size_t middle, size_t end)
{
	if (middle == end)
		return;
	start += count_until(order->entries.items + start, middle - start,
			     order->entries.items[middle].time_ns);
	if (start == middle)
		return;
	/* The left run waits after the last entry, in memory that later rounds will use. */
	vec_reserve(&order->entries, order->entries.count + middle - start);

	struct order_entry *entries = order->entries.items;
	const struct order_entry *left = memcpy(entries + order->entries.count, entries + start,
						(middle - start) * sizeof(*entries));
	const struct order_entry *left_end = left + (middle - start);
	const struct order_entry *right = entries + middle;
	struct order_entry *to = entries + start;

	/* No branch on the comparison, which cannot be predicted when CPUs take turns. */
	while (left < left_end && right < entries + end) {
		bool from_right = right->time_ns < left->time_ns;

		*to++ = *(from_right ? right : left);
		right += from_right;
		left += !from_right;
	}
	memcpy(to, left, (size_t)(left_end - left) * sizeof(*left));
}

/* `bounds` holds the start of each of `count` runs, and the end of the last. */
static void merge_runs(struct order *order, const size_t *bounds, size_t count)
{
	size_t half = count / 2;

	if (count < 2)
		return;
	merge_runs(order, bounds, half);
	merge_runs(order, bounds + half, count - half);
	merge_pair(order, bounds[0], bounds[half], bounds[count]);
}

void order_flush(struct order *order, u64 limit_ns)
{
	size_t end = order->entries.count;
	size_t count = end - order->next;

	/* The first run holds what the last flush left, and hardly overlaps the rest. */
	vec_push(&order->run_starts, end);
	merge_runs(order, order->run_starts.items, order->run_starts.count - 1);
	merge_pair(order, order->next, order->run_starts.items[0], end);
	order->run_starts.count = 0;

	struct order_entry *entries = order->entries.items;

	if (order->next >= count && order->next) {
		memcpy(entries, entries + order->next, count * sizeof(*entries));
		order->entries.count = count;
		order->next = 0;
	}
	order->ready =
		order->next + (count ? count_until(entries + order->next, count, limit_ns) : 0);
	order->last_ns = count ? vec_last(&order->entries)->time_ns : 0;
}

void order_deinit(struct order *order)
{
	vec_deinit(&order->entries);
	vec_deinit(&order->run_starts);
}
