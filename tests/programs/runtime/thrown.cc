// Exceptions that pass through scopes and counted lines.
#include <cprof/runtime.h>

namespace shop
{
int total;

void check(int n)
{
	CPROF_SCOPE("check");
	if (n % 4 == 0)
		throw n;
	total++;
}

void order(int n)
{
	check(n);
	total += 2;
}
} // namespace shop

int main()
{
	for (int n = 0; n < 100; n++) {
		try {
			CPROF_SCOPE(__func__);
			shop::order(n);
			shop::total += 3;
		} catch (...) {
			CPROF_SCOPE("caught");
			shop::total += 4;
		}
	}
	return 0;
}
