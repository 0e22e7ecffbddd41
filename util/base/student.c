#include "util/base/student.h"

#include <math.h>

/* Beyond this, t is all but normal. */
#define MAX_DEGREES 200
#define BISECTIONS 40

/* The chance that |t| is below sqrt(degrees) * tan(angle). The degrees must be even. */
static double chance_within(double angle, int degrees)
{
	double ratio = cos(angle) * cos(angle);
	double term = 1;
	double sum = 1;

	for (int i = 2; i < degrees; i += 2) {
		term *= ratio * (i - 1) / i;
		sum += term;
	}
	return sin(angle) * sum;
}

double student_critical(double alpha, double degrees)
{
	int even = (int)fmax(2, fmin(degrees + 1e-9, MAX_DEGREES)) & ~1;
	double low = 0;
	double high = M_PI_2;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		*(chance_within(middle, even) < 1 - alpha ? &low : &high) = middle;
	}
	return sqrt(even) * tan(high);
}
