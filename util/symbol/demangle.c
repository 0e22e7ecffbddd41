#include "util/symbol/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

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
/* Real names take microseconds. */
#define MAX_CPU_TIME_NS (50 * NSEC_PER_MSEC)
/* A C++ name this short has room for too few back-references to take long. */
#define MAX_HARMLESS_LENGTH 128

struct sink {
	struct output *out;
	/* Where the name starts in `out`. */
	size_t start;
	volatile bool is_timed;
	timer_t timer;
	jmp_buf give_up;
};

static void emit(const char *text, size_t length, void *context)
{
	struct sink *sink = context;

	/* The callback interface has no other way to stop, and keeps its state on the stack. */
	if (output_size(sink->out) - sink->start + length > MAX_DEMANGLED_LENGTH)
		longjmp(sink->give_up, 1);
	output_bytes(sink->out, text, length);
}

/* C++'s parameter packs and Rust's lifetime binders can keep libiberty busy without output. */
static bool may_spin(const char *name, size_t length)
{
	if (starts_with(name, "_R"))
		return strstr(name, "DG") || strstr(name, "FG");
	return length > MAX_HARMLESS_LENGTH && (strstr(name, "Dp") || strstr(name, "sp") ||
						strstr(name, "sP") || strstr(name, "sZ"));
}

static void on_timeout(int number, siginfo_t *info, void *context)
{
	if (info->si_code == SI_TIMER)
		longjmp(((struct sink *)info->si_ptr)->give_up, 1);
}

static bool start_timer(struct sink *sink)
{
	struct sigaction action = { .sa_sigaction = on_timeout,
				    .sa_flags = SA_SIGINFO | SA_NODEFER };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGVTALRM,
				  .sigev_value.sival_ptr = sink,
				  ._sigev_un._tid = gettid() };

	/* The signal must not interrupt an allocation. */
	output_reserve(sink->out, MAX_DEMANGLED_LENGTH + 1);
	if (sigaction(SIGVTALRM, &action, NULL) ||
	    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &sink->timer))
		return false;
	timer_settime(sink->timer, 0, &(struct itimerspec){ .it_value.tv_nsec = MAX_CPU_TIME_NS },
		      NULL);
	return true;
}

static bool run_demanglers(struct sink *sink, const char *name)
{
	/* Rust's older names are valid C++ too. It claims only those that end in its hash. */
	if (rust_demangle_callback(name, DMGL_NO_OPTS, emit, sink))
		return true;
	sink->out->at = sink->out->start + sink->start;
	return cplus_demangle_v3_callback(name, DMGL_NO_RECURSE_LIMIT, emit, sink);
}

bool demangle(struct output *out, const char *mangled, size_t length)
{
	if (!length || length > MAX_MANGLED_LENGTH || *mangled != '_')
		return false;

	char name[MAX_MANGLED_LENGTH + 1];
	struct sink sink = { .out = out, .start = output_size(out) };
	volatile bool done = false;

	memcpy(name, mangled, length);
	name[length] = '\0';
	output_reserve(out, 1);
	if (!setjmp(sink.give_up)) {
		sink.is_timed = may_spin(name, length) && start_timer(&sink);
		done = run_demanglers(&sink, name);
	}
	if (sink.is_timed)
		timer_delete(sink.timer);
	if (!done)
		out->at = out->start + sink.start;
	return done;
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
