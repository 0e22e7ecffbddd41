/* Values as people type them: space around them, spaces after commas, units in any case. */
#pragma once

#include "util/base/error.h"
#include "util/base/vec.h"

/* The most CPUs that a CPU list or a recording may name. */
#define MAX_CPUS 65536

/* Owns its strings. */
typedef VEC(char *) string_list;
/* Ascending, without repeats. */
typedef VEC(u32) number_set;

/* Appends the trimmed, non-empty pieces of `text`. Commas inside <> or () do not separate. */
void string_list_split(string_list *list, const char *text);
void string_list_deinit(string_list *list);

void number_set_add(number_set *set, u32 number);
bool number_set_has(const number_set *set, u32 number);

/* Decimal, or hexadecimal after 0x. */
MUST_CHECK struct error *parse_u64(const char *text, u64 max, u64 *value);
/* The same, or a decimal with k, M or G for thousands, millions or billions. */
MUST_CHECK struct error *parse_count(const char *text, u64 max, u64 *value);
/* The same, with or without Hz. */
MUST_CHECK struct error *parse_frequency(const char *text, u64 max, u64 *hz);
/* Bytes, with an optional fraction and unit: 1K, 1KB and 1KiB are all 1,024. */
MUST_CHECK struct error *parse_size(const char *text, u64 *bytes);
/*
 * A decimal with an optional unit (ns, us, ms, s, min, h, d), exactly. A bare number is in
 * `unit_ns`.
 */
MUST_CHECK struct error *parse_duration(const char *text, u64 unit_ns, u64 *duration_ns);
/* From 0 to 100, with or without the sign. */
MUST_CHECK struct error *parse_percent(const char *text, double *percent);
/* Adds the numbers of a list such as "12,40". */
MUST_CHECK struct error *parse_id_list(const char *text, number_set *ids);
/* Adds the CPUs of a list such as "0-3,8". */
MUST_CHECK struct error *parse_cpu_list(const char *text, number_set *cpus);
