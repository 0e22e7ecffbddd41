#include "util/symbol/demangle.h"

#include <ctype.h>
#include <setjmp.h>

/* Keeps libiberty.h from declaring a basename that clashes with the C library's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "util/base/text.h"

/*
 * libiberty's own limit on C++ names is 1 KB, which real templates exceed. It needs a few hundred
 * bytes of stack for each byte of a name.
 */
#define MAX_MANGLED_LENGTH 4096
/* Back-references let a short name stand for a text of any size. */
#define MAX_DEMANGLED_LENGTH 65536

typedef int demangler(const char *mangled, int options, demangle_callbackref emit, void *context);

struct sink {
	struct output *out;
	size_t limit;
	jmp_buf too_long;
};

static void emit(const char *text, size_t length, void *context)
{
	struct sink *sink = context;

	/* The callback interface has no other way to stop, and keeps its state on the stack. */
	if (output_size(sink->out) + length > sink->limit)
		longjmp(sink->too_long, 1);
	output_bytes(sink->out, text, length);
}

static bool try_demangler(struct output *out, demangler *run, const char *mangled, int options)
{
	size_t before = output_size(out);
	struct sink sink = { .out = out, .limit = before + MAX_DEMANGLED_LENGTH };

	output_reserve(out, 1);
	if (!setjmp(sink.too_long)) {
		if (run(mangled, options, emit, &sink))
			return true;
	}
	out->at = out->start + before;
	return false;
}

bool demangle(struct output *out, const char *mangled, size_t length)
{
	if (!length || length > MAX_MANGLED_LENGTH || *mangled != '_')
		return false;

	char name[MAX_MANGLED_LENGTH + 1];

	memcpy(name, mangled, length);
	name[length] = '\0';
	/* Rust's older names are valid C++ too. It claims only those that end in its hash. */
	return try_demangler(out, rust_demangle_callback, name, DMGL_NO_OPTS) ||
	       try_demangler(out, cplus_demangle_v3_callback, name, DMGL_NO_RECURSE_LIMIT);
}

static bool is_word_char(char c)
{
	return isalnum((u8)c) || c == '_' || (u8)c >= 0x80;
}

/* The length of what starts at `at`: an operator whose spelling has an angle, or one character. */
static size_t token_length(const char *name, const char *at)
{
	static const char *const spellings[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>",
						 "<=",	">=",  "->",  "<",   ">" };
	const size_t keyword = strlen("operator");

	if (starts_with(at, "->"))
		return 2;
	if (!starts_with(at, "operator") || (at > name && is_word_char(at[-1])))
		return 1;
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		if (starts_with(at + keyword, spellings[i]))
			return keyword + strlen(spellings[i]);
	}
	return keyword;
}

/* Whether the '<' at `at` follows a name. One that does not opens Rust's "<T as Trait>". */
static bool opens_arguments(const char *name, const char *at)
{
	/* Rust's impl blocks, and what Java, JavaScript and Python call code without a name. */
	static const char *const others[] = {
		"<>",	    "<impl ",	"<init>",    "<clinit>",   "<anonymous>", "<module>",
		"<lambda>", "<locals>", "<genexpr>", "<listcomp>", "<dictcomp>",  "<setcomp>",
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		if (starts_with(at, others[i]))
			return false;
	}
	if (at == name)
		return false;
	/* As in "operator<< <char>". */
	if (at[-1] == ' ')
		return at - name > 1 && at[-2] == '<';
	return !strchr("<([&*", at[-1]);
}

/* The '>' that closes the '<' at `at`, or NULL. In parentheses, angles may be comparisons. */
static const char *closing_angle(const char *name, const char *at)
{
	size_t angles = 0;
	size_t parentheses = 0;

	for (; *at; at += token_length(name, at)) {
		if (*at == '(')
			parentheses++;
		else if (*at == ')' && parentheses)
			parentheses--;
		else if (*at == '<' && !parentheses)
			angles++;
		else if (*at == '>' && !parentheses && !--angles)
			return at;
	}
	return NULL;
}

void name_collapse_templates(struct output *out, const char *name)
{
	const char *copied = name;

	for (const char *at = name; *at; at += token_length(name, at)) {
		if (*at != '<' || !opens_arguments(name, at))
			continue;

		const char *close = closing_angle(name, at);

		if (!close)
			break;
		output_bytes(out, copied, (size_t)(at - copied));
		output_str(out, "<...");
		copied = close;
		at = close;
	}
	output_str(out, copied);
}
