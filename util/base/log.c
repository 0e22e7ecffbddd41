#include "util/base/log.h"

#include <pthread.h>
#include <string.h>

#include "util/base/memory.h"
#include "util/base/output.h"

enum log_level log_level;

/* Standard error is the process's, and so is what waits for it. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct output messages = { .fd = STDERR_FILENO };

static void flush_unless_held(void)
{
	if (log_is_held())
		return;
	error_free(output_flush(&messages));
	output_deinit(&messages);
}

void log_hold(void)
{
	pthread_mutex_lock(&lock);
	if (isatty(STDERR_FILENO))
		messages.fd = -1;
	pthread_mutex_unlock(&lock);
}

void log_release(void)
{
	pthread_mutex_lock(&lock);
	messages.fd = STDERR_FILENO;
	flush_unless_held();
	pthread_mutex_unlock(&lock);
}

bool log_is_held(void)
{
	return messages.fd < 0;
}

char *log_held_text(void)
{
	pthread_mutex_lock(&lock);

	char *text = xstrndup(messages.start ?: "", output_size(&messages));

	pthread_mutex_unlock(&lock);
	return text;
}

PRINTF_LIKE(2, 0) static void log_message(const char *prefix, const char *format, va_list args)
{
	AUTO_FREE char *message = xvasprintf(format, args);
	char *rest = message;

	pthread_mutex_lock(&lock);
	output_str(&messages, prefix);
	for (const char *line; (line = strsep(&rest, "\n"));) {
		output_text(&messages, line);
		output_char(&messages, '\n');
	}
	flush_unless_held();
	pthread_mutex_unlock(&lock);
}

#define DEFINE_LOG(name, prefix, wanted)           \
	void name(const char *format, ...)         \
	{                                          \
		va_list args;                      \
                                                   \
		if (!(wanted))                     \
			return;                    \
		va_start(args, format);            \
		log_message(prefix, format, args); \
		va_end(args);                      \
	}

DEFINE_LOG(log_error, "perf: ", true)
DEFINE_LOG(log_warning, "Warning: ", true)
DEFINE_LOG(log_info, "", log_level >= LOG_NORMAL)
DEFINE_LOG(log_hint, "", log_level >= LOG_NORMAL && isatty(STDERR_FILENO))
DEFINE_LOG(log_debug, "", log_level >= LOG_VERBOSE)
