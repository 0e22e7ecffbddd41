#include "tests/unit/unit.h"
#include "util/base/student.h"

static void critical_values_are_those_of_the_tables(void **state)
{
	assert_float_equal(student_critical(0.05, 2), 4.303, 0.001);
	assert_float_equal(student_critical(0.01, 8), 3.355, 0.001);
	assert_float_equal(student_critical(0.001, 30), 3.646, 0.001);
	assert_float_equal(student_critical(0.05, 9.7), 2.306, 0.001);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(critical_values_are_those_of_the_tables),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
