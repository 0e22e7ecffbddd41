#include "util/capture/parts/flight.h"

/* The records move to the front once the dropped ones take this share of the limit. */
#define SLACK_SHARE 4

void flight_init(struct flight *flight, size_t limit, struct prelude *prelude)
{
	*flight = (struct flight){ .limit = limit,
				   .prelude = prelude,
				   .records = output_for_memory() };
}

void flight_deinit(struct flight *flight)
{
	output_deinit(&flight->records);
	hits_deinit(&flight->earlier_hits);
}

void flight_add(struct flight *flight, const struct output *records, struct hits *hits)
{
	struct output *ring = &flight->records;

	output_bytes(ring, records->start, output_size(records));
	while (output_size(ring) - flight->oldest > flight->limit) {
		const struct perf_event_header *record =
			(const void *)(ring->start + flight->oldest);

		prelude_follow(flight->prelude, record);
		flight->dropped_ns = flight->prelude->newest_ns;
		flight->oldest += record->size;
	}
	if (flight->oldest > flight->limit / SLACK_SHARE) {
		memmove(ring->start, ring->start + flight->oldest,
			output_size(ring) - flight->oldest);
		ring->at -= flight->oldest;
		flight->oldest = 0;
	}
	flight->turned += output_size(records);
	if (flight->turned < flight->limit)
		return;
	hits_deinit(&flight->earlier_hits);
	flight->earlier_hits = *hits;
	*hits = (struct hits){};
	flight->turned = 0;
}

struct output flight_take(struct flight *flight, struct hits *hits)
{
	struct output kept = flight->records;

	if (flight->oldest)
		kept.start += flight->oldest;
	output_clear(&flight->records);
	vec_for_each(hit, &flight->earlier_hits.all)
		(void)intern(&hits->all, *hit);
	hits_deinit(&flight->earlier_hits);
	flight->earlier_hits = (struct hits){};
	flight->oldest = flight->turned = 0;
	return kept;
}
