#include "support/shell.h"

#include "base/arena.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Holds the captured streams, and the folder "work" that the test sees. */
static char scratch[] = "/tmp/cprof-test-XXXXXX";
static pid_t scratch_owner;
static struct arena texts;

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *walk)
{
	remove(path);
	return 0;
}

static void remove_scratch(void)
{
	if (getpid() == scratch_owner)
		nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static const char *joined(const char *a, const char *b, const char *c)
{
	AUTO_BUFFER struct buffer text = {0};
	buffer_printf(&text, "%s%s%s", a, b, c);
	return arena_copy(&texts, buffer_span(&text));
}

void enter_scratch(void)
{
	if (scratch_owner)
		return;
	const char *source = getenv("CPROF_SOURCE"), *build = getenv("CPROF_BUILD");
	cr_assert(source && build, "run the tests with `make check`");
	setenv("PATH", joined(build, "/bin:", getenv("PATH")), 1);
	setenv("PROGRAMS", joined(source, "/tests/programs", ""), 1);
	/* A sanitizer's finding must not pass for a tool's own refusal. */
	setenv("ASAN_OPTIONS", "exitcode=99:allocator_may_return_null=1", 1);
	setenv("UBSAN_OPTIONS", "exitcode=99:print_stacktrace=1", 1);
	unsetenv("MAKEFLAGS");
	unsetenv("MAKELEVEL");
	cr_assert(mkdtemp(scratch) && !chmod(scratch, 0755) && !chdir(scratch));
	cr_assert(!mkdir("work", 0755) && !chdir("work"));
	scratch_owner = getpid();
	atexit(remove_scratch);
}

void skip_if_instrumented(void)
{
	const char *instrumented = getenv("CPROF_INSTRUMENTED");
	if (instrumented && *instrumented)
		cr_skip_test("it needs a build without instrumentation");
}

void write_file(const char *path, struct span content)
{
	enter_scratch();
	FILE *file = fopen(path, "w");
	cr_assert(file, "cannot create %s", path);
	fwrite(content.data, 1, content.size, file);
	cr_assert(!fclose(file));
}

struct span read_file(const char *path)
{
	enter_scratch();
	AUTO_BUFFER struct buffer content = {0};
	cr_assert(!file_read(path, &content), "cannot read %s", path);
	return (struct span){arena_copy(&texts, buffer_span(&content)), content.len};
}

static struct ran run_script(const char *script)
{
	enter_scratch();
	const char *out = joined(scratch, "/out", ""), *err = joined(scratch, "/err", "");
	unlink(out);
	unlink(err);
	posix_spawn_file_actions_t files;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&files, 1, out, O_WRONLY | O_CREAT, 0644);
	posix_spawn_file_actions_addopen(&files, 2, err, O_WRONLY | O_CREAT, 0644);
	/* The test runner ignores and blocks some signals, which a user's shell does not. */
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	sigset_t signals;
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

	const char *argv[] = {"bash", "-e", "-o", "pipefail", "-c", script, NULL};
	pid_t pid;
	int status;
	cr_assert(!posix_spawnp(&pid, "bash", &files, &attributes, (char **)argv, environ));
	cr_assert(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid);
	posix_spawn_file_actions_destroy(&files);
	return (struct ran){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
	                    read_file(out).data, read_file(err).data};
}

struct ran run(const char *fmt, ...)
{
	AUTO_BUFFER struct buffer script = {0};
	BUFFER_PRINT_ARGUMENTS(&script, fmt);
	return run_script(buffer_text(&script));
}

const char *run_ok(const char *fmt, ...)
{
	AUTO_BUFFER struct buffer script = {0};
	BUFFER_PRINT_ARGUMENTS(&script, fmt);
	struct ran ran = run_script(buffer_text(&script));
	cr_assert(ran.status == 0, "%s\nexited %d: %s", buffer_text(&script), ran.status, ran.err);
	return ran.out;
}
