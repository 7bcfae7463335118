/* Each kind of control flow, one statement a line. */
#include <stdlib.h>

static int total;

static int classify(int n)
{
	if (n % 15 == 0)
		return 3;
	if (n % 5 == 0)
		return 2;
	if (n % 3 == 0 || n == 1)
		return 1;
	return 0;
}

static void dispatch(int n)
{
	switch (n % 9) {
	case 0:
		total += 1;
		total ^= 5;
		break;
	case 1:
		total += 2;
		__attribute__((fallthrough));
	case 2:
		total += 3;
		break;
	case 3:
		break;
	case 4:
		switch (n % 7) {
		case 0:
			total += 4;
			break;
		case 1:
			total += 5;
			break;
		case 2:
			total += 6;
			break;
		case 3:
			total += 7;
			break;
		case 4:
			total += 8;
		}
		break;
	case 5:
		return;
	case 6:
		if (n > 50)
			total -= 1;
		break;
	default:
		total -= 2;
	}
	total += 9;
}

static void loops(int n)
{
	int steps = 0;
	for (int i = 0; i < n; i++) {
		if (i % 4 == 1)
			continue;
		total += classify(i);
		steps++;
		if (steps > 20)
			break;
		total -= i > 3 ? 1 : 2;
	}
	while (steps > 3) {
		steps -= 2;
		total++;
	}
	do {
		steps--;
		total++;
	} while (steps > 0);
	if (n % 2)
		steps += 2;
	while (steps)
		steps += steps < 0 ? 1 : -1;
again:
	steps++;
	if (steps < 3)
		goto again;
}

static int depth(int n)
{
	if (n < 2)
		return n;
	int left = depth(n - 1);
	int right = depth(n - 2);
	return left + right;
}

static void never(void)
{
	total = 0;
}

static void leave_at(int n)
{
	total++;
	if (n == 97)
		exit(0);
	total--;
}

int main(int argc, char **argv)
{
	if (argc > 5)
		never();
	total = !argv;
	total += depth(12);
	for (int n = 0; n < 100; n++) {
		dispatch(n);
		loops(n);
		leave_at(n);
		if (n % 2)
			total++;
	}
	return 1;
}
