/* Opens modules with libdw, and finds their separate debug files on this machine. */
#include "profile/module.h"

#include <dwarf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "util/pattern.h"

/* libdw's standard search would go on to ask the servers in DEBUGINFOD_URLS. */
static int find_debug_file(Dwfl_Module *file, void **context, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word link_crc, char **found)
{
    int descriptor =
        dwfl_build_id_find_debuginfo(file, context, name, base, path, link, link_crc, found);
    const char *slash = path ? strrchr(path, '/') : NULL;
    for (int i = 0; descriptor < 0 && link && slash && i < 2; i++) {
        OWNED char *beside =
            format_text("%.*s/%s%s", (int)(slash - path), path, i ? ".debug/" : "", link);
        descriptor = text_equals(beside, path) ? -1 : open(beside, O_RDONLY | O_CLOEXEC);
    }
    return descriptor;
}

static bool find_segment(const struct module *module, uint32_t type, uint64_t file_offset,
                         GElf_Phdr *segment)
{
    for (int i = 0; module->elf && gelf_getphdr(module->elf, i, segment); i++)
        if (segment->p_type == type &&
            (type != PT_LOAD || file_offset - segment->p_offset < segment->p_filesz))
            return true;
    return false;
}

static Elf_Scn *find_section(Elf *elf, const char *wanted)
{
    size_t names = 0;
    GElf_Shdr header;
    (void)elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            text_equals(elf_strptr(elf, names, header.sh_name), wanted))
            return section;
    return NULL;
}

static void load(struct module *module)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file,
                                             .section_address = dwfl_offline_section_address};
    module->session = must_have(dwfl_begin(&callbacks));
    module->file = dwfl_report_elf(module->session, module->name, module->path, -1, 0, true);
    (void)dwfl_report_end(module->session, NULL, NULL);
    module->elf = module->file ? dwfl_module_getelf(module->file, &(GElf_Addr){0}) : NULL;
    module->is_go = module->elf && find_section(module->elf, ".go.buildinfo");
    module->has_symbols = module->elf && find_section(module->elf, ".symtab");
    module->is_static = module->elf && !strstr(module->name, ".so") &&
                        !find_segment(module, PT_INTERP, 0, &(GElf_Phdr){0});
}

struct module *modules_open(struct modules *modules, const char *path)
{
    struct stat status = {0};
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    OWNED char *key = format_text("%ju %jd.%ld %s", (uintmax_t)status.st_ino,
                                  (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec, path);
    size_t index = name_table_intern(&modules->keys, key);
    if (index < modules->list.count)
        return modules->list.items[index];
    struct module *module = *vector_push(&modules->list) = allocate(1, sizeof *module);
    module->path = copy_text(path);
    module->name = strchr(path, '/') ? strrchr(module->path, '/') + 1 : module->path;
    module->index = (uint32_t)index;
    module->is_system = pattern_find(
        PATTERN(
            "^\\[|^(/usr)?/lib(32|64)?/.*\\.so(\\.|$)|/(ld-[^/]*|lib(c|m|pthread|rt|dl|gcc_s|"
            "stdc\\+\\+|c\\+\\+|c\\+\\+abi|gomp|std-\\w+|tare-heap)|vgpreload[^/]*)\\.so[^/]*$"),
        SPAN_OF(path), NULL);
    if (is_file)
        load(module);
    return module;
}

void modules_free(struct modules *modules)
{
    VECTOR_EACH (module, &modules->list) {
        dwfl_end((*module)->session);
        vector_free(&(*module)->functions);
        free((*module)->path);
        free(*module);
    }
    vector_free(&modules->list);
    name_table_free(&modules->keys);
}

uint64_t module_address_at(const struct module *module, uint64_t file_offset)
{
    GElf_Phdr segment;
    return find_segment(module, PT_LOAD, file_offset, &segment)
               ? file_offset - segment.p_offset + segment.p_vaddr
               : file_offset;
}

/* .eh_frame_hdr, in the one encoding that linkers write. */
uint64_t module_function_start(const struct module *module, uint64_t address)
{
    static const unsigned char encoding[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                             DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum { HEADER_WORDS = 3 };
    GElf_Phdr segment;
    size_t size = 0;
    const char *bytes = module->elf ? elf_rawfile(module->elf, &size) : NULL;
    if (!bytes || !find_segment(module, PT_GNU_EH_FRAME, 0, &segment) || segment.p_offset > size ||
        segment.p_offset % 4 || segment.p_filesz > size - segment.p_offset ||
        segment.p_filesz / 4 < HEADER_WORDS ||
        memcmp(bytes + segment.p_offset, encoding, sizeof encoding) != 0)
        return address;
    const int32_t *table = (const int32_t *)(const void *)(bytes + segment.p_offset) + HEADER_WORDS;
    size_t low = 0;
    for (size_t high = (segment.p_filesz / 4 - HEADER_WORDS) / 2; low < high;) {
        size_t middle = (low + high) / 2;
        if (segment.p_vaddr + (uint64_t)table[2 * middle] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? segment.p_vaddr + (uint64_t)table[2 * (low - 1)] : address;
}

bool module_find_symbol(const struct module *module, const char *name, uint64_t *address,
                        uint64_t *size)
{
    int count = module->file ? dwfl_module_getsymtab(module->file) : 0;
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        if (text_equals(
                dwfl_module_getsym_info(module->file, i, &symbol, address, NULL, NULL, NULL),
                name)) {
            *size = symbol.st_size;
            return true;
        }
    }
    return false;
}

static void add_function(struct named_ranges *functions, uint64_t start, uint64_t end,
                         const char *name)
{
    if (name && start < end)
        *vector_push(functions) = (struct named_range){start, end, name};
}

/* Go's runtime has a table of its own, which stripping leaves. This is its form since Go 1.18. */
static void list_go_functions(const struct module *module, struct named_ranges *functions)
{
    struct {
        uint32_t magic, sizes;
        uint64_t count, files, text, names_at, units_at, files_at, values_at, functions_at;
    } header;
    struct {
        uint32_t start, details_at, end;
    } entry;
    Elf_Data *table = elf_getdata(find_section(module->elf, ".gopclntab"), NULL);
    GElf_Shdr text;
    if (!table || !table->d_buf || table->d_size < sizeof header ||
        !gelf_getshdr(find_section(module->elf, ".text"), &text))
        return;
    const char *bytes = table->d_buf;
    size_t size = table->d_size;
    memcpy(&header, bytes, sizeof header);
    if ((header.magic | 1) != 0xfffffff1 || header.names_at > size ||
        header.functions_at > size - sizeof entry ||
        header.count > (size - sizeof entry - header.functions_at) / 8)
        return;
    uint64_t base = header.text ? header.text : text.sh_addr;
    for (uint64_t i = 0; i < header.count; i++) {
        uint32_t details[2]; /* its start again, and where its name is */
        memcpy(&entry, bytes + header.functions_at + 8 * i, sizeof entry);
        if (header.functions_at + entry.details_at > size - sizeof details)
            return;
        memcpy(details, bytes + header.functions_at + entry.details_at, sizeof details);
        size_t name_at = header.names_at + details[1];
        if (name_at < size && memchr(bytes + name_at, 0, size - name_at))
            add_function(functions, base + entry.start, base + entry.end, bytes + name_at);
    }
}

/* Of the names for one function the shortest comes last, as memcpy after __GI_memcpy. */
static int by_start(const void *left, const void *right)
{
    const struct named_range *a = left;
    const struct named_range *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return strlen(a->name) != strlen(b->name) ? (strlen(a->name) > strlen(b->name) ? -1 : 1)
                                              : strcmp(a->name, b->name);
}

/* libdw's own search reads the whole symbol table for each address. */
const char *module_symbol_at(struct module *module, uint64_t address)
{
    struct named_ranges *functions = &module->functions;
    if (module->file && !module->has_listed_functions) {
        module->has_listed_functions = true;
        for (int i = dwfl_module_getsymtab(module->file); i-- > 0;) {
            GElf_Sym symbol;
            GElf_Addr start;
            const char *name =
                dwfl_module_getsym_info(module->file, i, &symbol, &start, NULL, NULL, NULL);
            if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
                add_function(functions, start, start + symbol.st_size, name);
        }
        if (module->is_go && !module->has_symbols)
            list_go_functions(module, functions);
        vector_sort(functions, by_start);
    }
    size_t low = 0;
    for (size_t high = functions->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (functions->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < functions->items[low - 1].end ? functions->items[low - 1].name : NULL;
}
