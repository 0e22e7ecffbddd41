/* Symbol tables against a search of every symbol, names, and loading from several threads. */
#include <fcntl.h>

#include "tests/unit/unit.h"
#include "util/base/workers.h"
#include "util/symbol/demangle.h"
#include "util/symbol/kallsyms_copy.h"
#include "util/symbol/load_queue.h"
#include "util/symbol/object.h"
#include "util/symbol/symbol_table.h"

static u64 next_random(u64 *state)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return *state >> 33;
}

static const struct symbol *search_all(const struct symbol_table *table, enum overlap_rule rule,
				       u64 addr)
{
	const struct symbol *best = NULL;

	vec_for_each(symbol, &table->symbols) {
		if (addr - symbol->start < symbol->size &&
		    (!best || rule == LAST_ADDED_WINS || symbol->start > best->start))
			best = symbol;
	}
	return best;
}

static void check_random_table(enum overlap_rule rule, u64 count)
{
	static const u64 far_bases[] = { 0, 0x7f0000000000, UINT64_MAX - 0x8000 };
	CLEANUP(symbol_table_deinit) struct symbol_table table = {};
	u64 state = count;

	for (u64 i = 0; i < count; i++) {
		u64 base = i % 50 ? 0x400000 : far_bases[next_random(&state) % 3];
		/* Multiples of an odd number are distinct, so there are no aliases. */
		struct symbol symbol = { .start = base + i * 7919 % 0x8000 };

		symbol.size = 1 + next_random(&state) % (i % 10 ? 40 : 2000);
		symbol_table_add(&table, symbol);
	}
	symbol_table_index(&table, rule);
	vec_for_each(symbol, &table.symbols) {
		u64 end = symbol->start + symbol->size;
		u64 edges[] = { 0, symbol->start - 1, symbol->start, end - 1, end, UINT64_MAX };

		for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
			assert_ptr_equal(symbol_table_find(&table, edges[i]),
					 search_all(&table, rule, edges[i]));
	}
}

static void the_index_agrees_with_a_search_of_every_symbol(void **state)
{
	for (u64 count = 1; count < 1500; count += 1 + count / 2) {
		check_random_table(INNERMOST_WINS, count);
		check_random_table(LAST_ADDED_WINS, count);
	}
}

/* `expected` is NULL for a name that must be left alone. */
static void assert_demangles(const char *mangled, const char *expected)
{
	CLEANUP(output_deinit) struct output out = output_for_memory();

	assert_int_equal(demangle(&out, mangled, strlen(mangled)), expected != NULL);
	assert_string_equal(output_string(&out), expected ?: "");
}

static void one_demangler_reads_cpp_and_rust(void **state)
{
	assert_demangles("main", NULL);
	assert_demangles("_start", NULL);
	assert_demangles("_ZN3foo", NULL);
	assert_demangles("_ZNSt6vectorIiSaIiEE9push_backERKi",
			 "std::vector<int, std::allocator<int> >::push_back");
	assert_demangles("_Z8dispatchIJicEEvDpT_", "dispatch<int, char>");
	assert_demangles("_Z4worki.cold", "work");
	/* Rust would unescape this one, and drop the last part of the next. */
	assert_demangles("_ZN5a$LT$3getE", "a$LT$::get");
	assert_demangles("_ZN4hash17h0123456789abcdefEv", "hash::h0123456789abcdef");
	assert_demangles("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
	assert_demangles("_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write");
	assert_demangles("_ZN26_$LT$T$u20$as$u20$a..B$GT$1f17h0123456789abcdefE", "<T as a::B>::f");
	assert_demangles("_RNvCs1234_7mycrate4work", "mycrate::work");
	assert_demangles("_RINvCs1234_7mycrate4workmE.llvm.42", "mycrate::work::<u32>");
}

static void hostile_names_are_left_alone(void **state)
{
	CLEANUP(output_deinit) struct output name = output_for_memory();

	/* Each argument is a pair of the one before. */
	output_str(&name, "_Z1fI1pIiiE");
	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		output_printf(&name, "S0_IS%c_S%c_E", *digit, *digit);
	output_str(&name, "Evv");
	assert_demangles(output_string(&name), NULL);

	/* The same inside a parameter pack, which is searched before anything is printed. */
	output_clear(&name);
	output_str(&name, "_Z1fIDp1qI1pIiiE");
	for (const char *digit = "23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		output_printf(&name, "S1_IS%c_S%c_E", *digit, *digit);
	output_str(&name, "EEvv");
	assert_demangles(output_string(&name), NULL);
	/* 62^10 lifetimes, in a part that is not printed. */
	assert_demangles("_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1f", NULL);

	for (long depth = 4000; depth < 1000000; depth *= 10) {
		output_clear(&name);
		output_str(&name, "_Z1fI");
		output_repeat(&name, 'P', depth);
		output_str(&name, "iEvv");
		assert_demangles(output_string(&name), NULL);
	}
}

static void template_arguments_collapse(void **state)
{
	static const char *const cases[][2] = {
		{ "std::vector<int, std::allocator<int> >::push_back",
		  "std::vector<...>::push_back" },
		{ "a<b>::c<d>", "a<...>::c<...>" },
		{ "std::less<>::operator()", "std::less<>::operator()" },
		{ "a<b>::operator<", "a<...>::operator<" },
		{ "std::operator<< <char>", "std::operator<< <...>" },
		{ "operator< <a>", "operator< <...>" },
		{ "operator><a>", "operator><...>" },
		{ "a<b>::operator->", "a<...>::operator->" },
		{ "a<b>::operator<=>", "a<...>::operator<=>" },
		{ "a<&b::operator>>>::c", "a<...>::c" },
		{ "my_operator<int>::f", "my_operator<...>::f" },
		{ "a<((1)>(2))>::f", "a<...>::f" },
		{ "<alloc::Vec<T> as core::Drop>::drop", "<alloc::Vec<...> as core::Drop>::drop" },
		{ "<<A as B>::C as D<E>>::f", "<<A as B>::C as D<...>>::f" },
		{ "core::ptr::<impl Eq for *T>::eq", "core::ptr::<impl Eq for *T>::eq" },
		{ "call::<fn() -> u8>::f", "call::<...>::f" },
		{ "Ljava/lang/Object;::<init>", "Ljava/lang/Object;::<init>" },
		{ "JS:*<anonymous> a.js", "JS:*<anonymous> a.js" },
		{ "py::<module>:a.py", "py::<module>:a.py" },
		{ "cut<a<b>", "cut<a<b>" },
	};
	CLEANUP(output_deinit) struct output out = output_for_memory();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		output_clear(&out);
		name_collapse_templates(&out, cases[i][0]);
		assert_string_equal(output_string(&out), cases[i][1]);
	}
}

static void objects_have_short_names_and_one_id_for_each_spec(void **state)
{
	static const struct {
		struct object_spec spec;
		const char *short_name;
	} cases[] = {
		{ { OBJECT_FILE, .path = "/lib/libc.so.6" }, "libc.so.6" },
		{ { OBJECT_FILE, "/lib/libc.so.6", .build_id = { { 1 }, 1 } }, "libc.so.6" },
		{ { OBJECT_FILE, .path = "/bin/a\033b" }, "a\\x1bb" },
		{ { OBJECT_MODULE, .path = "/lib/ath9k-hw.ko" }, "[ath9k_hw]" },
		{ { OBJECT_MODULE, .path = "/lib/ath9k-hw.ko.xz" }, "[ath9k_hw]" },
		{ { OBJECT_MODULE, .path = "[ext4]" }, "[ext4]" },
		{ { OBJECT_JIT, "/tmp/perf-12.map", .pid = 12 }, "[JIT] tid 12" },
		{ { OBJECT_KERNEL, .path = "[kernel.kallsyms]" }, "[kernel.kallsyms]" },
	};
	struct objects *objects;

	assert_ok(objects_create(&(struct symbol_options){}, NULL, &objects));
	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		struct object *object = objects_intern(objects, &cases[i % ARRAY_SIZE(cases)].spec);

		assert_int_equal(object->id, i % ARRAY_SIZE(cases));
		assert_string_equal(object->short_name, cases[object->id].short_name);
	}
	objects_destroy(objects);
}

struct counted_job {
	struct load_job job;
	atomic_int runs;
};

struct race {
	struct load_queue queue;
	struct counted_job jobs[500];
	atomic_int wrong;
};

static void count_run(struct load_job *job)
{
	((struct counted_job *)job)->runs++;
}

static void need_job(void *context, size_t index, size_t worker)
{
	struct race *race = context;
	struct counted_job *job = &race->jobs[index / 2];

	load_queue_announce(&race->queue, &race->jobs[index * 7 % ARRAY_SIZE(race->jobs)].job);
	load_queue_finish(&race->queue, &job->job);
	race->wrong += job->runs != 1;
}

static void each_job_runs_once_whoever_needs_it(void **state)
{
	struct race race = {};

	load_queue_init(&race.queue, count_run);
	workers_run(2 * ARRAY_SIZE(race.jobs), need_job, &race);
	load_queue_deinit(&race.queue);
	assert_int_equal(race.wrong, 0);
	for (size_t i = 0; i < ARRAY_SIZE(race.jobs); i++)
		assert_int_equal(race.jobs[i].runs, 1);
}

static const char *name_at(struct symbol_table *table, u64 addr)
{
	const struct symbol *symbol = symbol_table_find(table, addr);

	return symbol ? symbol_table_name(table, symbol, true) : "none";
}

static void a_copy_of_kallsyms_keeps_aliases_and_modules(void **state)
{
	CLEANUP(source_deinit) struct symbol_source kernel = {};
	CLEANUP(source_deinit) struct symbol_source copy = {};
	CLEANUP(symbol_table_deinit) struct symbol_table module = {};
	char folder[] = "/tmp/perf-test-XXXXXX";

	assert_int_equal(setenv("XDG_CACHE_HOME", mkdtemp(folder), true), 0);
	symbol_table_add(&kernel.table, (struct symbol){ 0x1000, 0x10, .name = "__first" });
	symbol_table_add(&kernel.table, (struct symbol){ 0x1000, 0x10, .name = "first" });
	symbol_table_add(&kernel.table, (struct symbol){ 0x2000, 0x10, .name = "second" });
	symbol_table_index(&kernel.table, INNERMOST_WINS);
	symbol_table_add(source_module_table(&kernel, "ext4"),
			 (struct symbol){ 0x8000, 8, .name = "one" });
	symbol_table_add(source_module_table(&kernel, "kvm_amd"),
			 (struct symbol){ 0x9020, 8, .name = "other" });
	kallsyms_copy_write(&kernel, "now");

	assert_false(kallsyms_copy_read(&copy, "later"));
	assert_true(kallsyms_copy_read(&copy, "now"));
	assert_string_equal(name_at(&copy.table, 0x100f), "first");
	assert_string_equal(name_at(&copy.table, 0x1010), "none");
	assert_string_equal(name_at(&copy.table, 0x2000), "second");
	assert_int_equal(copy.modules.count, 2);
	symbol_table_add_moved(&module, source_module_table(&copy, "kvm_amd"), (u64)-0x9000);
	symbol_table_index(&module, INNERMOST_WINS);
	assert_string_equal(name_at(&module, 0x20), "other");

	AUTO_CLOSE int top = open(folder, O_PATH | O_CLOEXEC);

	assert_int_equal(unlinkat(top, "perf/kallsyms", 0), 0);
	assert_int_equal(unlinkat(top, "perf", AT_REMOVEDIR), 0);
	assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_index_agrees_with_a_search_of_every_symbol),
		cmocka_unit_test(one_demangler_reads_cpp_and_rust),
		cmocka_unit_test(hostile_names_are_left_alone),
		cmocka_unit_test(template_arguments_collapse),
		cmocka_unit_test(objects_have_short_names_and_one_id_for_each_spec),
		cmocka_unit_test(each_job_runs_once_whoever_needs_it),
		cmocka_unit_test(a_copy_of_kallsyms_keeps_aliases_and_modules),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
