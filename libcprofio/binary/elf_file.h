/* An ELF file in memory: its segments, sections and identity. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

#include <errno.h>
#include <gelf.h>
#include <sys/stat.h>

struct elf_section {
	const char *name;
	GElf_Shdr header;
	Elf_Scn *handle;
	struct span bytes; /* as stored; empty if the file does not hold them */
	char *expanded;    /* owned, once a compressed section has been asked for */
	size_t expanded_size;
};

struct elf_file {
	char *path;
	struct span bytes;
	enum { ELF_BORROWED, ELF_MAPPED, ELF_COPIED } storage;
	struct stat status;

	Elf *elf;
	GElf_Ehdr header;
	VEC(GElf_Phdr) segments;
	VEC(struct elf_section) sections; /* by index */
	struct buffer id;                 /* see elf_file_id */
	bool has_build_id;
	bool lacks_code; /* as a separate debug file does */
};

/* libelf and libdwarf do not always tell a failed allocation from damage, which would turn it into
 * missing names. errno does, if it was cleared before the calls. */
static inline bool library_ran_out_of_memory(void)
{
	return errno == ENOMEM;
}

/* These two return 0 or an errno value, which is ENOEXEC for anything but ELF. A file of at most
 * `copy_limit` bytes is read into memory, where overwriting it does no harm; others are mapped. */
int elf_file_open(const char *path, size_t copy_limit, struct elf_file **ret);
int elf_file_borrow(const char *name, struct span bytes, struct elf_file **ret);

/* Accepts NULL. */
void elf_file_close(struct elf_file *file);

static inline void elf_file_cleanup(struct elf_file **file)
{
	elf_file_close(*file);
}

/* False once a mapped file has been written to. Its bytes are then those of another build, and
 * reading past its new end would raise SIGBUS, so ask before each round of work on it. */
bool elf_file_is_intact(const struct elf_file *file);

/* The build id or else a hash of the content, in lower-case hex. NULL if memory runs out. */
const char *elf_file_id(struct elf_file *file);
void elf_put_id(struct buffer *text, struct span id);

/* The section of this name that has content, or NULL. ".debug_x" also finds ".zdebug_x". */
struct elf_section *elf_file_section(const struct elf_file *file, const char *name);

/* The content of a section, decompressed; empty if there is none or it is damaged. Threads may ask
 * for different sections at once. */
MUST_CHECK struct cprof_error *elf_file_content(const struct elf_file *file, const char *name,
                                                struct span *ret);

/* The address that the linker gave to the code at a file offset. */
bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *ret);

/* The bytes from an address to the end of its segment; empty if the file has none there. */
struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address);

static inline bool elf_file_is_big_endian(const struct elf_file *file)
{
	return file->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

static inline unsigned elf_file_word_size(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

static inline bool elf_section_holds(const struct elf_section *section, uint64_t address)
{
	return address - section->header.sh_addr < section->header.sh_size;
}

/* Whether it holds stubs that jump to functions of other modules. */
static inline bool elf_section_is_plt(const struct elf_section *section)
{
	return span_starts(span_of(section->name), SPAN(".plt")) || !strcmp(section->name, ".iplt");
}
