#include "util/capture/sample_fields.h"

#include <sys/utsname.h>

#include "arch/arch.h"
#include "util/data/recording.h"
#include "util/event/counters.h"

#define REGISTER_BITS 64

/* A 64-bit kernel has names for registers that it will not sample. */
static u64 find_registers(const char *const *names, struct output *list)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_REGS_USER,
					.exclude_kernel = true };
	u64 available = 0;

	for (size_t bit = 0; names && bit < REGISTER_BITS; bit++) {
		attr.sample_regs_user = UINT64_C(1) << bit;
		if (names[bit] && kernel_permits(attr)) {
			available |= attr.sample_regs_user;
			output_printf(list, " %s", names[bit]);
		}
	}
	return available;
}

static struct error *set_registers(void *field, const char *arg)
{
	CLEANUP(string_list_deinit) string_list words = {};
	CLEANUP(output_deinit) struct output list = output_for_memory();
	struct utsname system = {};
	u64 *mask = field;

	uname(&system);

	const struct arch *arch = arch_find(system.machine);
	u64 available = find_registers(arch ? arch->register_names : NULL, &list);

	if (!arch || !available)
		return error_new("registers cannot be sampled here, or not by this user");
	if (!arg) {
		*mask = available;
		return NULL;
	}
	TRY(option_set_strings(&words, arg));
	vec_for_each(word, &words) {
		size_t bit = 0;

		while (bit < REGISTER_BITS &&
		       !(available >> bit & 1 && !strcasecmp(*word, arch->register_names[bit])))
			bit++;
		if (bit == REGISTER_BITS)
			return error_usage("'%s' is not among the available registers:%s", *word,
					   output_string(&list));
		*mask |= UINT64_C(1) << bit;
	}
	return NULL;
}

#define OPTIONS struct sample_fields
const struct option_spec sample_field_option_table[] = {
	OPT_FLAG('P', "period", period, "record each sample's period, even if it is fixed"),
	OPT_FLAG('W', "weight", weight, "record the weight that some events give a sample"),
	OPT_FLAG(0, "transaction", transaction, "record why a memory transaction aborted"),
	OPT_FLAG(0, "phys-data", physical_address, "record physical data addresses"),
	OPT_FLAG(0, "data-page-size", data_page_size, "record the page size of data addresses"),
	OPT_FLAG(0, "code-page-size", code_page_size, "record the page size of code addresses"),
	OPT_FLAG(0, "sample-identifier", identifier, "start each sample with its event's id"),
	OPT_FLAG(0, "all-cgroups", cgroup, "record each sample's cgroup"),
	OPT_CALL('I', "intr-regs", ARG_ATTACHED, "registers", interrupt_registers, set_registers,
		 "record the registers at the interrupt; -I? lists them"),
	OPT_CALL(0, "user-regs", ARG_ATTACHED, "registers", user_registers, set_registers,
		 "record the registers of user space"),
	{},
};

/* With PERIOD, these would sample every hit, whatever their fixed period. */
static bool is_counted_by_hits(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_SOFTWARE)
		return !attr_is_cpu_clock(attr);
	return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;
}

void sample_fields_apply(const struct sample_fields *fields, struct perf_event_attr *attr)
{
	attr->sample_type |= (fields->weight ? PERF_SAMPLE_WEIGHT : 0) |
			     (fields->transaction ? PERF_SAMPLE_TRANSACTION : 0) |
			     (fields->physical_address ? PERF_SAMPLE_PHYS_ADDR : 0) |
			     (fields->data_page_size ? PERF_SAMPLE_DATA_PAGE_SIZE : 0) |
			     (fields->code_page_size ? PERF_SAMPLE_CODE_PAGE_SIZE : 0) |
			     (fields->cgroup ? PERF_SAMPLE_CGROUP : 0) |
			     (fields->interrupt_registers ? PERF_SAMPLE_REGS_INTR : 0) |
			     (fields->user_registers ? PERF_SAMPLE_REGS_USER : 0);
	attr->sample_regs_intr = fields->interrupt_registers;
	attr->sample_regs_user |= fields->user_registers;
	if (fields->period == CHOICE_NO)
		attr->sample_type &= ~(u64)PERF_SAMPLE_PERIOD;
	else if (fields->period == CHOICE_YES &&
		 (attr->sample_period == 1 || !is_counted_by_hits(attr)))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}
