#include "util/base/log.h"

#include <string.h>

#include "util/base/memory.h"
#include "util/base/output.h"

enum log_level log_level;

PRINTF_LIKE(2, 0) static void log_message(const char *prefix, const char *format, va_list args)
{
	AUTO_FREE char *message = xvasprintf(format, args);
	CLEANUP(output_deinit) struct output out = output_for_fd(STDERR_FILENO);
	char *rest = message;

	output_str(&out, prefix);
	for (const char *line; (line = strsep(&rest, "\n"));) {
		output_text(&out, line);
		output_char(&out, '\n');
	}
	error_free(output_flush(&out));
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
