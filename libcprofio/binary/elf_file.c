#include "binary/elf_file.h"

#include "base/cursor.h"
#include "base/file.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <pthread.h>
#include <sys/mman.h>
#include <zstd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
	/* A content hash covers this much at each end, which bounds the time that it takes. */
	HASHED_BYTES = 4 << 20,
	/* Deflate cannot do better than this, and zstd does not on debug information. */
	MAX_EXPANSION = 1032,
	COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
};

static struct span slice(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	bool fits = offset <= file->bytes.size && size <= file->bytes.size - offset;
	return fits ? (struct span){file->bytes.data + offset, size} : SPAN("");
}

static bool read_segments(struct elf_file *file)
{
	GElf_Phdr segment;
	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &segment); i++)
		if (!vec_push(&file->segments, segment))
			return false;
	return true;
}

static bool read_sections(struct elf_file *file)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names))
		return true;
	struct elf_section section = {0};
	while ((section.handle = elf_getscn(file->elf, file->sections.len)) &&
	       gelf_getshdr(section.handle, &section.header)) {
		const GElf_Shdr *header = &section.header;
		const char *name = elf_strptr(file->elf, names, header->sh_name);
		section.name = name ? name : "";
		section.bytes =
		    slice(file, header->sh_offset, header->sh_type == SHT_NOBITS ? 0 : header->sh_size);
		file->lacks_code |= header->sh_type == SHT_NOBITS && !strcmp(section.name, ".text");
		if (!vec_push(&file->sections, section))
			return false;
	}
	return true;
}

void elf_put_id(struct buffer *text, struct span id)
{
	for (size_t i = 0; i < id.size; i++)
		buffer_printf(text, "%02x", (unsigned char)id.data[i]);
}

static void find_build_id(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment)
{
	Elf_Data *notes = elf_getdata_rawchunk(file->elf, (int64_t)offset, size,
	                                       alignment == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
	GElf_Nhdr note;
	size_t at = 0, name, content;
	while (notes && !file->has_build_id && (at = gelf_getnote(notes, at, &note, &name, &content))) {
		const char *bytes = notes->d_buf;
		file->has_build_id = note.n_type == NT_GNU_BUILD_ID && note.n_descsz &&
		                     span_equal((struct span){bytes + name, note.n_namesz}, SPAN("GNU\0"));
		if (file->has_build_id)
			elf_put_id(&file->id, (struct span){bytes + content, note.n_descsz});
	}
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static int read_headers(struct elf_file *file)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, start_libelf);
	file->elf = elf_memory((char *)file->bytes.data, file->bytes.size);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return ENOEXEC;
	if (!read_segments(file) || !read_sections(file))
		return ENOMEM;
	/* A debug file's segments are stale, and a binary need not have sections. */
	vec_each (section, &file->sections)
		if (section->header.sh_type == SHT_NOTE && !strncmp(section->name, ".note", 5))
			find_build_id(file, section->header.sh_offset, section->header.sh_size,
			              section->header.sh_addralign);
	vec_each (segment, &file->segments)
		if (segment->p_type == PT_NOTE)
			find_build_id(file, segment->p_offset, segment->p_filesz, segment->p_align);
	return file->id.failure;
}

static int load_bytes(struct elf_file *file, size_t copy_limit)
{
	AUTO_CLOSE int fd = file_open_regular(file->path);
	if (fd < 0 || fstat(fd, &file->status))
		return errno == EINVAL ? ENOEXEC : errno;
	size_t size = file->status.st_size;
	if (size < EI_NIDENT)
		return ENOEXEC;
	if (size > copy_limit) {
		const char *mapped = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
		if (mapped == MAP_FAILED)
			return errno;
		file->bytes = (struct span){mapped, size};
		file->storage = ELF_MAPPED;
		return 0;
	}
	char *copy = malloc(size);
	if (!copy)
		return ENOMEM;
	file->bytes = (struct span){copy, size};
	file->storage = ELF_COPIED;
	return TEMP_FAILURE_RETRY(read(fd, copy, size)) == (ssize_t)size ? 0 : EIO;
}

/* Reads the file unless its bytes are given. */
static int create(const char *path, struct span bytes, size_t copy_limit, struct elf_file **ret)
{
	CLEANUP(elf_file_cleanup) struct elf_file *file = calloc(1, sizeof(*file));
	if (!file || !(file->path = strdup(path)))
		return ENOMEM;
	file->bytes = bytes;
	int failure = bytes.data ? 0 : load_bytes(file, copy_limit);
	if (failure)
		return failure;
	errno = 0;
	failure = read_headers(file);
	if (library_ran_out_of_memory())
		return ENOMEM;
	if (!failure)
		*ret = TAKE(file);
	return failure;
}

int elf_file_open(const char *path, size_t copy_limit, struct elf_file **ret)
{
	return create(path, (struct span){0}, copy_limit, ret);
}

int elf_file_borrow(const char *name, struct span bytes, struct elf_file **ret)
{
	return create(name, bytes, 0, ret);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->storage == ELF_MAPPED)
		munmap((void *)file->bytes.data, file->bytes.size);
	else if (file->storage == ELF_COPIED)
		free((void *)file->bytes.data);
	vec_each (section, &file->sections)
		free(section->expanded);
	vec_free(&file->sections);
	vec_free(&file->segments);
	buffer_deinit(&file->id);
	free(file->path);
	free(file);
}

bool elf_file_is_intact(const struct elf_file *file)
{
	if (file->storage != ELF_MAPPED)
		return true;
	const struct stat *then = &file->status;
	struct stat now;
	if (!stat(file->path, &now) && now.st_dev == then->st_dev && now.st_ino == then->st_ino)
		return now.st_size == then->st_size &&
		       !memcmp(&now.st_mtim, &then->st_mtim, sizeof(now.st_mtim));
	/* It has gone from that path, but may have been cut short under another name. */
	uintptr_t last_page = (uintptr_t)(span_end(file->bytes) - 1) & -(uintptr_t)getpagesize();
	return !madvise((void *)last_page, 1, MADV_POPULATE_READ) || errno != EFAULT;
}

const char *elf_file_id(struct elf_file *file)
{
	if (!file->id.len) {
		size_t size = file->bytes.size, part = MIN(size, (size_t)HASHED_BYTES);
		uint64_t head = XXH3_64bits(file->bytes.data, part);
		uint64_t tail = XXH3_64bits_withSeed(span_end(file->bytes) - part, part, size);
		buffer_printf(&file->id, "%016" PRIx64 "%016" PRIx64, head, tail);
	}
	const char *text = buffer_text(&file->id);
	return file->id.failure ? NULL : text;
}

static bool has_old_compression(const struct elf_section *section)
{
	return span_starts(span_of(section->name), SPAN(".zdebug_"));
}

struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
	vec_each (section, &file->sections)
		if (section->bytes.size &&
		    (has_old_compression(section) ? !strcmp(section->name + 2, name + 1)
		                                  : !strcmp(section->name, name)))
			return section;
	return NULL;
}

/* Reads the header of a compressed section, and leaves the cursor at the compressed bytes. */
static GElf_Chdr read_compression(const struct elf_file *file, const struct elf_section *section,
                                  struct cursor *cur)
{
	if (has_old_compression(section)) {
		cur->big_endian = true;
		cursor_bytes(cur, strlen("ZLIB"));
		return (GElf_Chdr){.ch_type = ELFCOMPRESS_ZLIB, .ch_size = cursor_u64(cur)};
	}
	unsigned word = elf_file_word_size(file);
	cur->big_endian = elf_file_is_big_endian(file);
	GElf_Chdr header = {.ch_type = cursor_u32(cur)};
	cursor_bytes(cur, word - sizeof(uint32_t));
	header.ch_size = cursor_uint(cur, word);
	header.ch_addralign = cursor_uint(cur, word);
	return header;
}

/* libelf could do this, but at a third of the speed, and older versions not for zstd. */
static struct cprof_error *expand(const struct elf_file *file, struct elf_section *section)
{
	struct cursor cur = cursor_over(section->bytes);
	GElf_Chdr header = read_compression(file, section, &cur);
	size_t size = header.ch_size / MAX_EXPANSION <= cursor_left(&cur) ? header.ch_size : 0;
	AUTO_FREE char *bytes = malloc(size + 1);
	TRY_ALLOC(bytes);
	bool whole = false;
	if (header.ch_type == ELFCOMPRESS_ZLIB) {
		struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
		TRY_ALLOC(inflater);
		whole = !libdeflate_zlib_decompress(inflater, cur.at, cursor_left(&cur), bytes, size, NULL);
		libdeflate_free_decompressor(inflater);
	} else if (header.ch_type == COMPRESSED_WITH_ZSTD) {
		whole = ZSTD_decompress(bytes, size, cur.at, cursor_left(&cur)) == size;
	}
	section->expanded = TAKE(bytes);
	section->expanded_size = whole ? size : 0;
	return NULL;
}

struct cprof_error *elf_file_content(const struct elf_file *file, const char *name,
                                     struct span *ret)
{
	struct elf_section *section = elf_file_section(file, name);
	*ret = section ? section->bytes : SPAN("");
	if (!section || !(section->header.sh_flags & SHF_COMPRESSED || has_old_compression(section)))
		return NULL;
	if (!section->expanded)
		TRY(expand(file, section));
	*ret = (struct span){section->expanded, section->expanded_size};
	return NULL;
}

bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *ret)
{
	vec_each (segment, &file->segments) {
		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*ret = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
	vec_each (segment, &file->segments) {
		uint64_t skip = address - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && skip < segment->p_filesz)
			return slice(file, segment->p_offset + skip, segment->p_filesz - skip);
	}
	return SPAN("");
}
