/* cmocka with the headers that it needs first, and assertions on our errors. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "util/base/error.h"

static inline void assert_ok(struct error *error)
{
	if (error)
		fail_msg("unexpected error: %s", error->message);
}

/* Frees the error, whose message must contain `text`. */
static inline void assert_fails(struct error *error, const char *text)
{
	if (!error || !strstr(error->message, text))
		fail_msg("expected an error with '%s', got '%s'", text,
			 error ? error->message : "");
	error_free(error);
}
