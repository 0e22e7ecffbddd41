#include "bench/futex.h"

#include <errno.h>
#include <sys/mman.h>

#include "util/base/workers.h"

#define OPTIONS struct futex_options
const struct option_spec futex_option_table[] = {
	OPT_TASKS('t', "threads", threads, "threads (default: one for each CPU)"),
	OPT_FLAG('S', "shared", shared, "use shared futexes, not private ones"),
	OPT_FLAG('s', "silent", silent, "print only the summary"),
	OPT_FLAG('m', "mlockall", lock_memory, "lock all memory, so that none is paged out"),
	{},
};

struct error *futex_prepare(struct bench *bench, const struct option_spec *table, void *all,
			    struct futex_options *options, char **argv)
{
	options->threads = (u32)workers_available();
	TRY(bench_parse(bench, table, all, argv));
	if (options->lock_memory && mlockall(MCL_CURRENT | MCL_FUTURE))
		return error_errno(errno, "cannot lock memory (see 'ulimit -l')");
	json_set_string(bench->result, "futex", futex_kind(options));
	return NULL;
}
