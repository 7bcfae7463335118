/* A library to count in. -DNAME gives copies that differ only in the name of one function. */
#ifndef NAME
#define NAME one
#endif

static volatile int sink;

static void NAME(void)
{
	sink++;
}

void work(int times)
{
	while (times--)
		NAME();
}
