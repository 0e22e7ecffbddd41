#include "util/base/error.h"

#include <string.h>

#include "util/base/memory.h"

struct error *error_status(int status)
{
	struct error *error = xcalloc(1, sizeof(*error));

	error->status = status;
	return error;
}

PRINTF_LIKE(2, 0) static struct error *error_format(int status, const char *format, va_list args)
{
	struct error *error = error_status(status);

	error->message = xvasprintf(format, args);
	return error;
}

struct error *error_new(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	struct error *error = error_format(EXIT_FAILURE, format, args);
	va_end(args);
	return error;
}

struct error *error_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	struct error *error = error_format(EXIT_USAGE, format, args);
	va_end(args);
	return error;
}

struct error *error_errno(int errnum, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *what = xvasprintf(format, args);
	va_end(args);

	struct error *error = error_new("%s: %s", what, strerror(errnum));

	error->errnum = errnum;
	return error;
}

struct error *error_context(struct error *error, const char *format, ...)
{
	va_list args;

	if (!error || !error->message)
		return error;
	va_start(args, format);
	AUTO_FREE char *context = xvasprintf(format, args);
	va_end(args);

	AUTO_FREE char *cause = error->message;

	error->message = xasprintf("%s: %s", context, cause);
	return error;
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_free(second);
	return first;
}

void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}
