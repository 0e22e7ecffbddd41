#include "util/view/attr_text.h"

/* Names by bit number, up to a NULL. */
static const char *const sample_bits[] = {
	"IP",
	"TID",
	"TIME",
	"ADDR",
	"READ",
	"CALLCHAIN",
	"ID",
	"CPU",
	"PERIOD",
	"STREAM_ID",
	"RAW",
	"BRANCH_STACK",
	"REGS_USER",
	"STACK_USER",
	"WEIGHT",
	"DATA_SRC",
	"IDENTIFIER",
	"TRANSACTION",
	"REGS_INTR",
	"PHYS_ADDR",
	"AUX",
	"CGROUP",
	"DATA_PAGE_SIZE",
	"CODE_PAGE_SIZE",
	"WEIGHT_STRUCT",
	NULL,
};
static const char *const read_bits[] = {
	"TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP", "LOST", NULL,
};
static const char *const branch_bits[] = {
	"USER",	    "KERNEL",	 "HV",	      "ANY",	  "ANY_CALL",	"ANY_RETURN", "IND_CALL",
	"ABORT_TX", "IN_TX",	 "NO_TX",     "COND",	  "CALL_STACK", "IND_JUMP",   "CALL",
	"NO_FLAGS", "NO_CYCLES", "TYPE_SAVE", "HW_INDEX", "PRIV_SAVE",	"COUNTERS",   NULL,
};

struct field {
	const char *name;
	u64 value;
	bool hex;
	const char *const *bits;
};

/* Bits that have no name come last, as one number. */
static void print_bits(struct output *out, u64 value, const char *const *names)
{
	for (u64 bit = 1; *names; names++, bit <<= 1) {
		if (value & bit) {
			value &= ~bit;
			output_printf(out, "%s%s", *names, value ? "|" : "");
		}
	}
	if (value)
		output_printf(out, "%#lx", value);
}

static void print_fields(struct output *out, const struct field *field, const char *equals)
{
	for (const char *comma = ""; field->name; field++) {
		if (!field->value)
			continue;
		output_printf(out, "%s%s%s", comma, field->name, equals);
		if (field->bits)
			print_bits(out, field->value, field->bits);
		else
			output_printf(out, field->hex ? "%#lx" : "%lu", field->value);
		comma = ", ";
	}
}

/* clang-format off */
#define NUMBER(member) { .name = #member, .value = attr->member }
#define HEX(member) { .name = #member, .value = attr->member, .hex = true }
#define BITS(member, names) { .name = #member, .value = attr->member, .bits = (names) }

void attr_print(struct output *out, const struct perf_event_attr *attr, const char *equals)
{
	const struct field fields[] = {
		NUMBER(type), NUMBER(size), HEX(config),
		{ .name = "{ sample_period, sample_freq }", .value = attr->sample_period },
		BITS(sample_type, sample_bits), BITS(read_format, read_bits),

		NUMBER(disabled), NUMBER(inherit), NUMBER(pinned), NUMBER(exclusive),
		NUMBER(exclude_user), NUMBER(exclude_kernel), NUMBER(exclude_hv),
		NUMBER(exclude_idle), NUMBER(mmap), NUMBER(comm), NUMBER(freq),
		NUMBER(inherit_stat), NUMBER(enable_on_exec), NUMBER(task), NUMBER(watermark),
		NUMBER(precise_ip), NUMBER(mmap_data), NUMBER(sample_id_all), NUMBER(exclude_host),
		NUMBER(exclude_guest), NUMBER(exclude_callchain_kernel),
		NUMBER(exclude_callchain_user), NUMBER(mmap2), NUMBER(comm_exec),
		NUMBER(use_clockid), NUMBER(context_switch), NUMBER(write_backward),
		NUMBER(namespaces), NUMBER(ksymbol), NUMBER(bpf_event), NUMBER(aux_output),
		NUMBER(cgroup), NUMBER(text_poke), NUMBER(build_id), NUMBER(inherit_thread),
		NUMBER(remove_on_exec), NUMBER(sigtrap),

		{ .name = "{ wakeup_events, wakeup_watermark }", .value = attr->wakeup_events },
		NUMBER(bp_type),
		{ .name = "{ bp_addr, config1 }", .value = attr->config1, .hex = true },
		{ .name = "{ bp_len, config2 }", .value = attr->config2, .hex = true },
		BITS(branch_sample_type, branch_bits), HEX(sample_regs_user),
		NUMBER(sample_stack_user), { .name = "clockid", .value = (u32)attr->clockid },
		HEX(sample_regs_intr), NUMBER(aux_watermark), NUMBER(sample_max_stack),
		NUMBER(aux_sample_size), NUMBER(sig_data),
		{},
	};

	print_fields(out, fields, equals);
}
/* clang-format on */

void group_print(struct output *out, const struct recording *recording,
		 const struct recorded_event *leader)
{
	output_str(out, leader->group_name ?: "");
	for (u32 i = 0; i < leader->group_size; i++)
		output_printf(out, "%c%s", i ? ',' : '{',
			      recording->events.items[leader->index + i]->name);
	output_char(out, '}');
}
