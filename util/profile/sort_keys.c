#include "util/profile/sort_keys.h"

#include "util/base/text.h"
#include "util/profile/labels.h"

#define UNKNOWN_OBJECT "[unknown]"
#define TID_WIDTH 7
#define CPU_DIGITS 3
#define ADDR_DIGITS 16

static const struct context *context_of(const struct subject *subject)
{
	return &subject->profile->contexts.items[subject->id];
}

static const struct identity *identity_of(const struct subject *subject)
{
	return profile_identity(subject->profile, context_of(subject));
}

static const struct frame *frame_of(const struct subject *subject)
{
	return &subject->profile->frames.items[subject->id];
}

static u64 comm_value(const struct subject *subject)
{
	return subject->ranks->of_identity[context_of(subject)->identity];
}

static void comm_format(struct output *out, const struct subject *subject)
{
	output_str(out, identity_of(subject)->comm);
}

static u64 cmdline_value(const struct subject *subject)
{
	return subject->ranks->of_cmdline[context_of(subject)->identity];
}

static void cmdline_format(struct output *out, const struct subject *subject)
{
	output_str(out, cmdline_or_comm(identity_of(subject)));
}

/* A task's number, with the name that it had last. */
static void task_format(struct output *out, const struct subject *subject, bool whole_process)
{
	const struct tasks *tasks = &subject->profile->session->tasks;
	const struct identity *identity = identity_of(subject);
	const struct thread *thread = tasks->threads.items[identity->thread];

	output_s64(out, whole_process ? identity->pid : identity->tid, TID_WIDTH);
	output_char(out, ':');
	output_str(out, thread_comm(tasks, whole_process && thread->leader->named ? thread->leader
										  : thread));
}

static u64 pid_value(const struct subject *subject)
{
	return (u64)identity_of(subject)->recording << 32 | (u32)identity_of(subject)->pid;
}

static void pid_format(struct output *out, const struct subject *subject)
{
	task_format(out, subject, true);
}

static u64 tid_value(const struct subject *subject)
{
	return (u64)identity_of(subject)->recording << 32 | (u32)identity_of(subject)->tid;
}

static void tid_format(struct output *out, const struct subject *subject)
{
	task_format(out, subject, false);
}

static u64 cpu_value(const struct subject *subject)
{
	return context_of(subject)->cpu;
}

static void cpu_format(struct output *out, const struct subject *subject)
{
	if (cpu_value(subject) == NO_CPU)
		output_str(out, "-001");
	else
		output_zero_padded(out, cpu_value(subject), CPU_DIGITS);
}

static u64 dso_value(const struct subject *subject)
{
	const struct object *object = frame_of(subject)->object;

	return subject->ranks->of_object[object ? object->id : subject->ranks->object_count];
}

static void dso_format(struct output *out, const struct subject *subject)
{
	const struct object *object = frame_of(subject)->object;

	output_str(out, object ? object->short_name : UNKNOWN_OBJECT);
}

/* Two functions of one name are still two rows. */
static u64 symbol_value(const struct subject *subject)
{
	return (u64)subject->ranks->of_frame[subject->id] << 32 | frame_of(subject)->function;
}

static void symbol_format(struct output *out, const struct subject *subject)
{
	static const char levels[PERF_RECORD_MISC_CPUMODE_MASK + 1][sizeof("[k] ")] = {
		"[H] ", "[k] ", "[.] ", "[H] ", "[g] ", "[u] ", "[H] ", "[H] ",
	};
	const struct frame *frame = frame_of(subject);

	output_bytes(out, levels[frame->cpumode], sizeof(levels[0]) - 1);
	if (frame->name) {
		output_str(out, frame->name);
		output_str(out, frame->is_inlined ? INLINED_SUFFIX : "");
		return;
	}
	output_str(out, "0x");
	output_repeat(
		out, '0',
		MIN(frame->addr ? __builtin_clzll(frame->addr) / 4 : ADDR_DIGITS, ADDR_DIGITS - 1));
	output_hex(out, frame->addr, 0);
}

static u64 file_value(const struct subject *subject)
{
	return subject->ranks->of_file[subject->id];
}

static void file_format(struct output *out, const struct subject *subject)
{
	const char *path = frame_of(subject)->file ?: "??";

	output_str(out, subject->profile->options.full_source_path ? path : basename(path));
}

static u64 line_value(const struct subject *subject)
{
	return file_value(subject) << 32 | frame_of(subject)->line;
}

static void line_format(struct output *out, const struct subject *subject)
{
	file_format(out, subject);
	output_char(out, ':');
	output_u64(out, frame_of(subject)->line, 0);
}

static u64 parent_value(const struct subject *subject)
{
	u32 parent = context_of(subject)->parent;

	return parent ? subject->ranks->of_frame[parent - 1] : UINT64_MAX;
}

static void parent_format(struct output *out, const struct subject *subject)
{
	u32 parent = context_of(subject)->parent;

	output_str(out, parent ? subject->profile->frames.items[parent - 1].name : "[other]");
}

static u64 time_value(const struct subject *subject)
{
	return profile_label(subject->profile, context_of(subject))->time_ns;
}

static void time_format(struct output *out, const struct subject *subject)
{
	if (subject->profile->options.labels->in_nanoseconds)
		output_fixed(out, time_value(subject), 9, 0);
	else
		output_fixed(out, time_value(subject) / NSEC_PER_USEC, 6, 0);
}

static u64 trace_value(const struct subject *subject)
{
	return subject->ranks->of_trace[context_of(subject)->block];
}

static void trace_format(struct output *out, const struct subject *subject)
{
	const struct label *label = profile_label(subject->profile, context_of(subject));

	output_str(out, strings_text(&subject->profile->options.labels->traces, (u32)label->trace));
}

static u64 mispredict_value(const struct subject *subject)
{
	return context_of(subject)->branch_flags & (BRANCH_MISPREDICTED | BRANCH_PREDICTED);
}

static void mispredict_format(struct output *out, const struct subject *subject)
{
	u64 flags = mispredict_value(subject);

	output_str(out, !flags ? "N/A" : flags & BRANCH_PREDICTED ? "N" : "Y");
}

static u64 in_tx_value(const struct subject *subject)
{
	return context_of(subject)->branch_flags & BRANCH_IN_TX;
}

static void in_tx_format(struct output *out, const struct subject *subject)
{
	output_char(out, in_tx_value(subject) ? 'T' : '.');
}

static u64 abort_value(const struct subject *subject)
{
	return context_of(subject)->branch_flags & BRANCH_ABORT;
}

static void abort_format(struct output *out, const struct subject *subject)
{
	output_char(out, abort_value(subject) ? 'A' : '.');
}

static u64 cycles_value(const struct subject *subject)
{
	return branch_cycles(&(struct branch){ .flags = context_of(subject)->branch_flags });
}

static void cycles_format(struct output *out, const struct subject *subject)
{
	if (cycles_value(subject))
		output_u64(out, cycles_value(subject), 0);
	else
		output_char(out, '-');
}

#define KEY(name, heading, scope, detail, kind)                           \
	{                                                                 \
		name, heading, scope, detail, kind##_value, kind##_format \
	}
#define BRANCH_KEY(name, heading, scope, detail, kind) \
	KEY(name, heading, scope, DETAIL_BRANCH | (detail), kind)

/* An abbreviation stands for the first key that it fits. */
static const struct sort_key sort_keys[] = {
	KEY("comm", "Command", SCOPE_CONTEXT, 0, comm),
	KEY("pid", "    Pid:Command", SCOPE_CONTEXT, DETAIL_TASK, pid),
	KEY("tid", "    Tid:Command", SCOPE_CONTEXT, DETAIL_TASK, tid),
	KEY("dso", "Shared Object", SCOPE_FRAME, 0, dso),
	KEY("symbol", "Symbol", SCOPE_FRAME, DETAIL_SYMBOL, symbol),
	KEY("cpu", "CPU", SCOPE_CONTEXT, DETAIL_CPU, cpu),
	KEY("cmdline", "Command Line", SCOPE_CONTEXT, DETAIL_TASK, cmdline),
	KEY("srcline", "Source:Line", SCOPE_FRAME, DETAIL_SYMBOL | DETAIL_LINE, line),
	KEY("srcfile", "Source File", SCOPE_FRAME, DETAIL_SYMBOL | DETAIL_LINE, file),
	KEY("parent", "Parent symbol", SCOPE_CONTEXT, DETAIL_PARENT, parent),
	KEY("time", "Time", SCOPE_CONTEXT, DETAIL_QUANTUM, time),
	KEY("trace", "Trace output", SCOPE_CONTEXT, DETAIL_TRACE, trace),
	BRANCH_KEY("dso_from", "Source Shared Object", SCOPE_SOURCE, 0, dso),
	BRANCH_KEY("dso_to", "Target Shared Object", SCOPE_FRAME, 0, dso),
	BRANCH_KEY("symbol_from", "Source Symbol", SCOPE_SOURCE, DETAIL_SYMBOL, symbol),
	BRANCH_KEY("symbol_to", "Target Symbol", SCOPE_FRAME, DETAIL_SYMBOL, symbol),
	BRANCH_KEY("mispredict", "Branch Mispredicted", SCOPE_CONTEXT, DETAIL_BRANCH_FLAGS,
		   mispredict),
	BRANCH_KEY("in_tx", "Branch in transaction", SCOPE_CONTEXT, DETAIL_BRANCH_FLAGS, in_tx),
	BRANCH_KEY("abort", "Transaction abort", SCOPE_CONTEXT, DETAIL_BRANCH_FLAGS, abort),
	BRANCH_KEY("cycles", "Basic Block Cycles", SCOPE_CONTEXT, DETAIL_BRANCH_FLAGS, cycles),
};

const char *sort_key_name(size_t index)
{
	return index < ARRAY_SIZE(sort_keys) ? sort_keys[index].name : NULL;
}

const struct sort_key *sort_key_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++)
		if (!strncasecmp(sort_keys[i].name, name, strlen(name)))
			return &sort_keys[i];
	return NULL;
}

struct error *sort_key_refuse(struct nearest nearest)
{
	static const char *const only_in_linux_perf[] = {
		"addr",
		"addr_from",
		"addr_to",
		"blocked",
		"cgroup",
		"cgroup_id",
		"code_page_size",
		"data_page_size",
		"dcacheline",
		"dso_daddr",
		"dso_size",
		"ins_lat",
		"ipc_lbr",
		"ipc_null",
		"local_ins_lat",
		"local_p_stage_cyc",
		"local_weight",
		"locked",
		"mem",
		"overhead_guest_sys",
		"overhead_guest_us",
		"p_stage_cyc",
		"phys_daddr",
		"snoop",
		"socket",
		"srcline_from",
		"srcline_to",
		"symbol_daddr",
		"symbol_iaddr",
		"symbol_size",
		"tlb",
		"trace_fields",
		"transaction",
		"weight",
	};

	for (size_t i = 0; i < ARRAY_SIZE(only_in_linux_perf); i++)
		if (!strcasecmp(nearest.word, only_in_linux_perf[i]))
			return error_usage("Linux perf's key '%s' is not supported", nearest.word);
	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++)
		nearest_offer(&nearest, sort_keys[i].name);

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return error_usage("unknown key '%s'%s", nearest.word,
			   *suggestion ? suggestion : "; see 'perf help report'");
}

static struct error *add_key(sort_key_list *keys, const char *name)
{
	const struct sort_key *key = sort_key_named(name);

	if (!key)
		return error_context(sort_key_refuse((struct nearest){ .word = name }), "--sort");
	vec_for_each(known, keys)
		if (*known == key)
			return NULL;
	vec_push(keys, key);
	return NULL;
}

struct error *sort_keys_parse(sort_key_list *keys, const string_list *names)
{
	vec_for_each(name, names)
		TRY(add_key(keys, *name));
	return NULL;
}

bool sort_key_is_cmdline(const struct sort_key *key)
{
	return key->format == cmdline_format;
}

bool sort_keys_have_cmdline(const sort_key_list *keys)
{
	vec_for_each(key, keys)
		if (sort_key_is_cmdline(*key))
			return true;
	return false;
}

u32 sort_keys_detail(const sort_key_list *keys)
{
	u32 detail = 0;

	vec_for_each(key, keys)
		detail |= (*key)->detail;
	return detail;
}
