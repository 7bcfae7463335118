/* Makes 30 million calls. */
static volatile int sink;

__attribute__((noinline)) static int fib(int n)
{
	if (n < 2)
		return n;
	int sum = fib(n - 1) + fib(n - 2);
	sink = sum; /* keeps the recursion from becoming a loop */
	return sum;
}

int main(void)
{
	return fib(35) != 9227465;
}
