/* The keys of --sort: what tells one row from another, and what each row shows. */
#pragma once

#include "util/base/output.h"
#include "util/base/text.h"
#include "util/profile/name_ranks.h"

/* What a key looks at. */
enum key_scope {
	SCOPE_CONTEXT,
	/* The row's frame; for a branch, its target. */
	SCOPE_FRAME,
	/* A branch's source. */
	SCOPE_SOURCE,
};

/* What a key is asked about: a context, or for the other scopes a frame. */
struct subject {
	const struct profile *profile;
	const struct name_ranks *ranks;
	u32 id;
};

struct sort_key {
	const char *name;
	const char *heading;
	enum key_scope scope;
	/* What the profile must keep. */
	u32 detail;
	/* Equal for subjects that share a row, and ascending in the order of rows that tie. */
	u64 (*value)(const struct subject *subject);
	void (*format)(struct output *out, const struct subject *subject);
};

typedef VEC(const struct sort_key *) sort_key_list;

/* Appends the keys that `names` stand for, in any case or abbreviated, leaving out repeats. */
MUST_CHECK struct error *sort_keys_parse(sort_key_list *keys, const string_list *names);
/* Each key's name in turn, and then NULL. */
const char *sort_key_name(size_t index);
/* The first key that a name abbreviates, or NULL. */
const struct sort_key *sort_key_named(const char *name);
/* The error for a word that is no key. It may have been offered other candidates. */
NEW_ERROR struct error *sort_key_refuse(struct nearest nearest);
/* Whether the key's text is a command line, which a table passes through cmdline_shorten. */
bool sort_key_is_cmdline(const struct sort_key *key);
bool sort_keys_have_cmdline(const sort_key_list *keys);
/* The detail that these keys need. */
u32 sort_keys_detail(const sort_key_list *keys);
