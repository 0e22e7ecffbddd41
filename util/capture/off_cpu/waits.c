#include "util/capture/off_cpu/waits.h"

#include "util/capture/off_cpu/wait_frames.h"
#include "util/capture/raw_stacks.h"
#include "util/data/chain.h"
#include "util/data/decode.h"
#include "util/data/writer_features.h"

/* A tick leaves shorter waits in one piece. */
#define SHORTEST_PIECE_NS (500 * NSEC_PER_MSEC)
/* In the flags that every tracepoint has as its third byte: a hard, soft or unmaskable one. */
#define FLAGS_OFFSET 2
#define IN_INTERRUPT 0x58

enum presence {
	/* It has not switched since `trusted_ns`. */
	UNSEEN,
	ON_CPU,
	OFF_CPU,
	/* Newly made, but perhaps out of our sight. If it runs, it has been waiting. */
	MAYBE_OFF_CPU,
	EXITED,
};

struct waiter {
	s32 pid;
	s32 tid;
	enum presence presence;
	u32 cpu;
	/* For a main thread, as far as forks were seen: its parent, and its live children. */
	s32 parent_pid;
	u32 children;
	/* When the wait began, and how far it has been written. */
	u64 begin_ns;
	u64 written_ns;
	struct wait_cause cause;
	/* Empty until it is caught. A sample gives it just before the wait begins. */
	chain_buffer chain;
	/* The futex that it last called on to wake others, and from where. */
	u64 waking_futex;
	chain_buffer waking_chain;
};

struct waits {
	const struct wait_plan *plan;
	struct tasks *tasks;
	struct unwinder *unwinder;
	struct wait_frames frames;
	INTERN(s32) tids;
	VEC(struct waiter) waiters;
	/* No switch record is missing from this time on. */
	u64 trusted_ns;
	/* Waits count from this time on. */
	u64 start_ns;
	bool ended;
	struct output made;
	size_t taken;
	struct decoder decoder;
	struct wait_totals totals;
};

struct waits *waits_create(const struct wait_plan *plan, struct tasks *tasks,
			   struct unwinder *unwinder)
{
	struct waits *waits = xcalloc(1, sizeof(*waits));

	*waits = (struct waits){ .plan = plan,
				 .tasks = tasks,
				 .unwinder = unwinder,
				 .made = output_for_memory(),
				 .decoder.recording = tasks->mappings.recording };
	return waits;
}

static void free_chains(struct waiter *waiter)
{
	vec_deinit(&waiter->chain);
	vec_deinit(&waiter->waking_chain);
}

void waits_destroy(struct waits *waits)
{
	if (!waits)
		return;
	vec_for_each(waiter, &waits->waiters)
		free_chains(waiter);
	vec_deinit(&waits->waiters);
	intern_deinit(&waits->tids);
	wait_frames_deinit(&waits->frames);
	output_deinit(&waits->made);
	decoder_deinit(&waits->decoder);
	free(waits);
}

static struct waiter *meet(struct waits *waits, s32 pid, s32 tid)
{
	struct waiter *waiter = vec_at_grown(&waits->waiters, intern(&waits->tids, tid));

	waiter->pid = pid;
	waiter->tid = tid;
	return waiter;
}

static struct waiter *find(struct waits *waits, s32 tid)
{
	u32 known = intern_find(&waits->tids, tid);

	return known == NO_ID ? NULL : &waits->waiters.items[known];
}

static bool has_children(struct waits *waits, s32 pid)
{
	const struct waiter *main_thread = find(waits, pid);

	return main_thread && main_thread->children;
}

struct made_sample {
	const struct recorded_event *event;
	struct sample_id id;
	u64 addr;
	u64 period;
	u64 weight;
};

static void put_sample(struct waits *waits, struct made_sample sample, const chain_buffer *chain)
{
	static const u64 uncaught[] = { (u64)PERF_CONTEXT_USER, CHAIN_UNCAUGHT };
	const u64 *ips = chain->count ? chain->items : uncaught;
	size_t count = chain->count ?: ARRAY_SIZE(uncaught);
	struct output *out = &waits->made;
	size_t start = put_record_start(out, PERF_RECORD_SAMPLE, (u16)chain_marker_cpumode(ips[0]));

	put_u64(out, sample.event->ids.items[0]);
	put_u64(out, ips[1]);
	put_u32(out, (u32)sample.id.pid);
	put_u32(out, (u32)sample.id.tid);
	put_u64(out, sample.id.time_ns);
	put_u64(out, sample.addr);
	put_u32(out, sample.id.cpu);
	put_u32(out, 0);
	put_u64(out, sample.period);
	put_u64(out, count);
	output_bytes(out, ips, count * sizeof(u64));
	put_u64(out, sample.weight);
	put_record_end(out, start);
}

void wait_sample_clip(u8 *sample, u64 start_ns)
{
	/* As put_sample lays them out, after the header. */
	enum {
		TIME_WORD = 4,
		PERIOD_WORD = 7
	};
	unaligned_u64 *words = (unaligned_u64 *)sample;

	words[PERIOD_WORD] =
		MIN(words[PERIOD_WORD], words[TIME_WORD] - MIN(words[TIME_WORD], start_ns));
}

static void write_wait(struct waits *waits, struct waiter *waiter, u64 end_ns)
{
	u64 start_ns = MAX(waiter->written_ns, waits->start_ns);
	struct sample_id id = { waiter->pid, waiter->tid, end_ns, 0, waiter->cpu };

	if (end_ns <= start_ns)
		return;
	put_sample(waits,
		   (struct made_sample){ waits->plan->blocked, id, waiter->cause.futex,
					 end_ns - start_ns, waiter->cause.kind },
		   &waiter->chain);
	waiter->written_ns = end_ns;
}

static void write_open_waits(struct waits *waits, u64 end_ns, u64 shortest_ns)
{
	vec_for_each(waiter, &waits->waiters)
		if (waiter->presence == OFF_CPU && waiter->written_ns + shortest_ns <= end_ns)
			write_wait(waits, waiter, end_ns);
}

/* Forgets the last wait. */
static void reset(struct waiter *waiter, enum presence presence)
{
	waiter->presence = presence;
	waiter->cause = (struct wait_cause){};
	waiter->chain.count = 0;
}

static void begin_wait(struct waiter *waiter, u64 time_ns, u32 cpu)
{
	waiter->presence = OFF_CPU;
	waiter->begin_ns = waiter->written_ns = time_ns;
	waiter->cpu = cpu;
}

static void distrust_until(struct waits *waits, u64 time_ns)
{
	waits->trusted_ns = MAX(waits->trusted_ns, time_ns);
	vec_for_each(waiter, &waits->waiters)
		if (waiter->presence != EXITED)
			reset(waiter, UNSEEN);
}

/* Leaves `kept` empty, or else with a marker and an address first. */
static void unwind(struct waits *waits, const struct record *sample, chain_buffer *kept)
{
	struct thread *thread = tasks_thread(waits->tasks, sample->id.pid, sample->id.tid);
	struct chain chain = unwinder_chain(waits->unwinder, thread, sample);
	size_t first = 0;

	kept->count = 0;
	if (waits->plan->user_frames_only) {
		while (first < chain.count && chain.ips[first] != (u64)PERF_CONTEXT_USER)
			first++;
	}

	size_t left_out = first ? 0 : wait_frames_in_scheduler(&waits->frames, waits->tasks, chain);

	for (size_t i = first; i < chain.count; i += i ? 1 : 1 + left_out)
		vec_push(kept, chain.ips[i]);
	if (kept->count < 2 || kept->items[1] == CHAIN_TRUNCATED || chain_is_marker(kept->items[1]))
		kept->count = 0;
}

static void follow_switch_in(struct waits *waits, struct waiter *waiter, const struct sample_id *id)
{
	/* It may have come into a cgroup only now. */
	if (waiter->presence == UNSEEN && !waits->plan->is_cgroup)
		begin_wait(waiter, waits->trusted_ns, id->cpu);
	if (waiter->presence == OFF_CPU || waiter->presence == MAYBE_OFF_CPU)
		write_wait(waits, waiter, id->time_ns);
	reset(waiter, ON_CPU);
}

static void follow_switch(struct waits *waits, const struct record *record)
{
	struct waiter *waiter = meet(waits, record->id.pid, record->id.tid);

	if (waiter->presence == EXITED)
		return;
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		follow_switch_in(waits, waiter, &record->id);
		return;
	}
	/* It has run unseen, so what is left of its last wait has no known end. */
	if (waiter->presence == OFF_CPU || waiter->presence == MAYBE_OFF_CPU)
		reset(waiter, ON_CPU);
	waits->totals.switches++;
	waits->totals.sampled_switches += !!waiter->chain.count;
	begin_wait(waiter, record->id.time_ns, record->id.cpu);
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		waiter->cause = (struct wait_cause){ WAIT_CPU, 0 };
}

static void follow_stack(struct waits *waits, const struct record *sample)
{
	struct waiter *waiter = meet(waits, sample->id.pid, sample->id.tid);

	if (waiter->presence == EXITED)
		return;
	waiter->presence = ON_CPU;
	waiter->cause = wait_frames_cause(&waits->frames, waits->tasks, sample,
					  has_children(waits, sample->id.pid));
	unwind(waits, sample, &waiter->chain);
}

static void follow_futex_call(struct waits *waits, const struct record *sample)
{
	const struct registers *registers = &sample->sample.extras.user_regs;
	struct waiter *waker = meet(waits, sample->id.pid, sample->id.tid);
	struct call call;

	if (registers->abi != PERF_SAMPLE_REGS_ABI_64)
		return;
	call_read_arguments(&call, registers);
	waker->waking_futex = call.arguments[0];
	unwind(waits, sample, &waker->waking_chain);
}

static void write_waker(struct waits *waits, const struct waiter *woken,
			const struct record *wakeup)
{
	const struct waiter *waker = find(waits, wakeup->id.tid);
	u64 begin_ns = MAX(woken->begin_ns, waits->start_ns);

	/* The thread that an interrupt finds on the CPU has no part in the wakeup. */
	if (!waker || waker->presence == EXITED || wakeup->id.time_ns <= begin_ns ||
	    wakeup->sample.raw[FLAGS_OFFSET] & IN_INTERRUPT)
		return;
	put_sample(waits,
		   (struct made_sample){ waits->plan->waker, wakeup->id, woken->cause.futex,
					 wakeup->id.time_ns - begin_ns, (u64)woken->tid },
		   waker->waking_futex == woken->cause.futex ? &waker->waking_chain
							     : &(chain_buffer){});
}

static void follow_wakeup(struct waits *waits, const struct record *wakeup)
{
	const struct wait_plan *plan = waits->plan;
	s32 tid =
		(s32)tracepoint_read(&plan->woken_tid, wakeup->sample.raw, wakeup->sample.raw_size);
	struct waiter *woken = find(waits, tid);
	u64 time_ns = wakeup->id.time_ns;

	if (!woken || woken->presence != OFF_CPU || woken->cause.kind == WAIT_CPU)
		return;
	write_wait(waits, woken, time_ns);
	if (woken->cause.futex)
		write_waker(waits, woken, wakeup);
	woken->cause = (struct wait_cause){ WAIT_CPU, 0 };
}

static void follow_blocked(struct waits *waits, const struct record *sample,
			   const struct note *note)
{
	struct waiter *waiter = meet(waits, sample->id.pid, sample->id.tid);

	if (waiter->presence == UNSEEN)
		begin_wait(waiter, waits->trusted_ns, 0);
	/* If the wait began after the look did, the thread ran while its stack was read. */
	if (waiter->presence != OFF_CPU || waiter->begin_ns > note->other_ns ||
	    waiter->chain.count || waiter->cause.kind == WAIT_CPU)
		return;
	waiter->cause = call_cause(&note->call, waits->tasks, sample->id.pid,
				   has_children(waits, sample->id.pid));
	if (note->is_kernel_thread)
		waiter->cause.kind = WAIT_CONDITION;
	unwind(waits, sample, &waiter->chain);
}

static void follow_note(struct waits *waits, const struct record *sample)
{
	struct note note = note_of(sample);

	if (note.type == NOTE_BLOCKED) {
		if (note.other_ns >= waits->trusted_ns)
			follow_blocked(waits, sample, &note);
		return;
	}
	write_open_waits(waits, sample->id.time_ns, note.type == NOTE_TICK ? SHORTEST_PIECE_NS : 0);
	if (note.type == NOTE_GAP)
		distrust_until(waits, note.other_ns);
	if (note.type == NOTE_START)
		waits->start_ns = sample->id.time_ns;
	waits->ended = note.type == NOTE_END;
}

static void follow_hidden(struct waits *waits, const struct record *sample)
{
	const struct wait_plan *plan = waits->plan;

	if (sample->event == plan->notes)
		follow_note(waits, sample);
	else if (sample->id.time_ns < waits->trusted_ns)
		return;
	else if (sample->event == plan->wakeups)
		follow_wakeup(waits, sample);
	else if (sample->event == plan->futex_calls)
		follow_futex_call(waits, sample);
	else if (sample->id.tid > 0)
		follow_stack(waits, sample);
}

static void follow_fork(struct waits *waits, const struct record *fork)
{
	s32 parent_pid = fork->task.pid == fork->task.tid ? fork->task.parent_pid : 0;

	if (parent_pid)
		meet(waits, parent_pid, parent_pid)->children++;

	struct waiter *child = meet(waits, fork->task.pid, fork->task.tid);

	child->parent_pid = parent_pid;
	child->children = 0;
	reset(child, UNSEEN);
	if (fork->id.time_ns < waits->trusted_ns)
		return;
	begin_wait(child, fork->id.time_ns, fork->id.cpu);
	child->cause.kind = WAIT_CPU;
	child->presence = waits->plan->follows_forks ? OFF_CPU : MAYBE_OFF_CPU;
}

static void follow_exit(struct waits *waits, const struct task_record *exit)
{
	struct waiter *waiter = meet(waits, exit->pid, exit->tid);
	struct waiter *parent = find(waits, waiter->parent_pid);

	if (parent && parent->children)
		parent->children--;
	waiter->parent_pid = 0;
	reset(waiter, EXITED);
	free_chains(waiter);
}

bool waits_follow(struct waits *waits, const struct record *record)
{
	bool is_switch =
		record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	bool is_hidden = event_is_hidden(waits->plan, record->event);
	const struct sample_id *id = &record->id;

	output_clear(&waits->made);
	waits->taken = 0;
	waits->trusted_ns = waits->trusted_ns ?: waits->plan->enabled_ns;
	waits->start_ns = waits->start_ns ?: waits->plan->start_ns;
	if (waits->ended)
		return !is_hidden && !is_switch;
	if (is_hidden) {
		if (record->type == PERF_RECORD_SAMPLE)
			follow_hidden(waits, record);
	} else if (is_switch) {
		if (id->tid > 0 && id->time_ns >= waits->trusted_ns)
			follow_switch(waits, record);
		return id->time_ns >= waits->start_ns;
	} else if (record->type == PERF_RECORD_FORK) {
		follow_fork(waits, record);
	} else if (record->type == PERF_RECORD_EXIT) {
		follow_exit(waits, &record->task);
	} else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		/* A thread that calls exec takes over the tid of the main one, which has exited. */
		reset(meet(waits, id->pid, id->tid), ON_CPU);
	} else if (record->type == PERF_RECORD_LOST) {
		distrust_until(waits, id->time_ns);
	}
	return !is_hidden;
}

bool waits_next(struct waits *waits, struct record *sample)
{
	if (waits->taken == output_size(&waits->made))
		return false;

	const u8 *bytes = (const u8 *)waits->made.start + waits->taken;

	waits->taken += raw_record_size(bytes, false);
	return decode_record(&waits->decoder, bytes, record_event(waits->decoder.recording, bytes),
			     sample);
}

const struct wait_totals *waits_totals(const struct waits *waits)
{
	return &waits->totals;
}
