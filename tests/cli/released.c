/* A file of each released format version opens, whole. These files are never made again. */
#include "support/shell.h"

#include <libdeflate.h>

#define VERSION_1 "$CPROF_SOURCE/tests/released/version-1"

Test(released, version_1_opens)
{
	run_ok("cprof-report --root thread --by line --format tsv " VERSION_1
	       ".cprof | cut -f1-4 | diff " VERSION_1 ".tsv - >&2\n"
	       "cprof-report --info --format tsv " VERSION_1 ".cprof | grep -Fxf " VERSION_1
	       ".info | diff " VERSION_1 ".info - >&2");
	expect_contains(run_ok("cprof-report --timeline " VERSION_1 ".cprof"), "is_prime");
}

Test(released, a_newer_version_says_so)
{
	enum { VERSION_AT = 16, CRC_AT = 20 };
	run_ok("cp " VERSION_1 ".cprof .");
	struct span file = read_file("version-1.cprof");
	char *bytes = (char *)file.data;
	bytes[VERSION_AT] = 2;
	uint32_t crc = htole32(libdeflate_crc32(0, bytes, CRC_AT));
	memcpy(bytes + CRC_AT, &crc, sizeof(crc));
	write_file("newer.cprof", file);
	expect_failure("cprof-report newer.cprof", 1,
	               "newer.cprof: format version 2 is newer than this cprof");
}
