/* Student's t distribution. */
#pragma once

/*
 * The t that is exceeded, in either direction, with a chance of `alpha`. Degrees of freedom are
 * rounded down to an even number, and at least 2.
 */
double student_critical(double alpha, double degrees);
