/*
 * The one error convention. A function that can fail returns NULL or an error that names the
 * cause. The caller owns it, and passes it up or frees it. perf.c prints it, once, and exits.
 */
#pragma once

#include "util/base/types.h"

#define EXIT_USAGE 129
#define NEW_ERROR __attribute__((warn_unused_result, returns_nonnull))

struct error {
	/* No final newline or full stop. NULL when there is only a status to deliver. */
	char *message;
	/* The errno behind it, or 0. */
	int errnum;
	/* The exit status, or minus the number of a signal to die by. */
	int status;
};

NEW_ERROR struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2);
/* Appends ": " and the text of errnum. */
NEW_ERROR struct error *error_errno(int errnum, const char *format, ...) PRINTF_LIKE(2, 3);
/* A mistake on the command line. */
NEW_ERROR struct error *error_usage(const char *format, ...) PRINTF_LIKE(1, 2);
/* Ends the command silently: help was printed, or a workload's status is being passed on. */
NEW_ERROR struct error *error_status(int status);
/* Puts context and ": " before the message. NULL stays NULL. */
PRINTF_LIKE(2, 3) struct error *error_context(struct error *error, const char *format, ...);
/* Keeps the earlier of two errors, either of which may be NULL. */
MUST_CHECK struct error *error_first(struct error *first, struct error *second);
void error_free(struct error *error);

#define TRY(call)                                  \
	do {                                       \
		struct error *try_error_ = (call); \
		if (UNLIKELY(try_error_))          \
			return try_error_;         \
	} while (0)
