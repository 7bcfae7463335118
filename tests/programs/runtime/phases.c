/* For line counts under --paused. Comments give the counts to expect. */
#include <cprof/runtime.h>

#include <setjmp.h>
#include <sys/wait.h>
#include <unistd.h>

static int total;
static jmp_buf escape;

static void jump(int n)
{
	if (n % 2)
		longjmp(escape, 1); /* runs 5 */
}

static void attempt(int n)
{
	total++; /* runs 10 */
	jump(n);
	total--; /* runs 5 */
}

static void guard(int n)
{
	if (!setjmp(escape))
		attempt(n); /* runs 10 */
}

static void split(void)
{
	total++; /* runs 1 */
	pid_t child = fork();
	total++; /* runs 2 */
	if (child)
		wait(NULL); /* runs 1 */
	total++;        /* runs 2 */
	if (!child)
		_exit(0); /* runs 1 */
}

int main(void)
{
	total++; /* runs 0 */
	cprof_collect_start();
	total++; /* runs 1 */
	for (int i = 0; i < 10; i++)
		guard(i); /* runs 10 */
	split();
	total++; /* runs 1 */
	cprof_collect_stop();
	total++; /* runs 0 */
	return 0;
}
