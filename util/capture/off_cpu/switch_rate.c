#include "util/capture/off_cpu/switch_rate.h"

/* For the busiest CPU. In a virtual machine, a switch and its wakeup take 15 us to sample. */
#define HIGH_RATE_HZ 3000
#define LOW_RATE_HZ 1500
/* A shorter burst costs too little to matter. */
#define WINDOW_NS (50 * NSEC_PER_MSEC)

bool switch_rate_update(struct switch_rate *rate, u64 now_ns)
{
	u64 elapsed_ns = now_ns - rate->since_ns;
	bool was_high = rate->is_high;
	u64 most = 0;

	if (elapsed_ns < WINDOW_NS)
		return false;
	vec_for_each(count, &rate->counts)
		most = MAX(most, *count);
	rate->is_high = most * NSEC_PER_SEC / elapsed_ns > (was_high ? LOW_RATE_HZ : HIGH_RATE_HZ);
	rate->counts.count = 0;
	rate->since_ns = now_ns;
	return rate->is_high != was_high;
}
