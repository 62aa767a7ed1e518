/* Reads ELF files with libelf. */
#include "runner/audit/machine_code.h"

#include <fcntl.h>
#include <gelf.h>

#include "base/name_table.h"
#include "util/file.h"

bool has_machine_code(const char *path)
{
    char start[SELFMAG];
    OWNED_FD int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return read(descriptor, start, SELFMAG) == SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0;
}

struct machine_code machine_code_read(const char *path, const char *text)
{
    struct machine_code code = {0};
    OWNED_FD int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    (void)elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    GElf_Ehdr file;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; gelf_getehdr(elf, &file) &&
                                  (section = elf_nextscn(elf, section)) &&
                                  gelf_getshdr(section, &header);) {
        bool is_code = header.sh_flags & SHF_EXECINSTR;
        bool is_data = text_equals(elf_strptr(elf, file.e_shstrndx, header.sh_name), ".data");
        Elf_Data *data = header.sh_flags & SHF_ALLOC && header.sh_type != SHT_NOTE
                             ? elf_rawdata(section, NULL)
                             : NULL;
        uint64_t hash = data && data->d_buf ? hash_bytes(data->d_buf, data->d_size, 0) : 0;
        code.loaded += hash;
        code.has_text |= hash && text && memmem(data->d_buf, data->d_size, text, strlen(text));
        code.hash += is_code || is_data ? hash : 0;
        code.size += is_code ? header.sh_size : 0;
        if (file.e_type != ET_REL && !is_code && header.sh_flags & SHF_ALLOC)
            code.layout += hash_bytes(&header.sh_size, sizeof header.sh_size, 0);
    }
    (void)elf_end(elf);
    return code;
}
