/* The counts lie in a shared file, so they are whole however the process ends.

   A stack costs microseconds to take. So only the first allocations are all taken; after each
   further batch the chance of being taken is halved, and one that is taken counts for those that
   were not. A larger block has a greater chance, so that few bytes rest on luck. */
#include "sites.h"

#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/random.h>

#include "instruments/library.h"
#include "next.h"
#include "probes/heap/heap_sites.h"

enum { BATCH = 20000, BYTES_PER_CHANCE = 256, SLOT_BITS = 18, MOST_BLOCKS = 1 << 20 };

/* A block that was taken and is not yet freed. Lists link by index, and 0 ends one. */
struct block {
    const void *address;
    uint64_t bytes;
    uint32_t site, next;
};

struct tables {
    uint32_t block_lists[1 << SLOT_BITS], site_lists[1 << SLOT_BITS];
    uint32_t next_site[MOST_SITES + 1];
    uint64_t site_hashes[MOST_SITES + 1];
    uintptr_t module_starts[MOST_SITE_MODULES];
    struct block blocks[MOST_BLOCKS];
    uint32_t block_count, spare_blocks;
    uint64_t taken, held_bytes, peak_bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sites_file *file;
static struct tables *tables;
static THREAD_LOCAL bool is_inside;
static THREAD_LOCAL uint64_t random_state;

static size_t slot_of(uint64_t key)
{
    return (key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - SLOT_BITS);
}

/* Each run draws afresh, so that what sampling gets wrong shows as noise between runs. */
static uint64_t draw(void)
{
    if (!random_state)
        (void)!getrandom(&random_state, sizeof random_state, GRND_NONBLOCK);
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return random_state >> 24;
}

struct place {
    uintptr_t address, bias;
    const char *path;
};

static int find_module(struct dl_phdr_info *module, size_t size, void *wanted)
{
    (void)size;
    struct place *place = wanted;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &module->dlpi_phdr[i];
        if (part->p_type == PT_LOAD &&
            place->address - module->dlpi_addr - part->p_vaddr < part->p_memsz) {
            *place = (struct place){place->address, module->dlpi_addr, module->dlpi_name};
            return 1;
        }
    }
    return 0;
}

static void name_module(size_t index, const char *path)
{
    char whole[PATH_MAX];
    if (realpath(path, whole) && strlen(whole) < SITE_PATH_SIZE)
        memcpy(file->heading.modules[index], whole, strlen(whole) + 1);
}

/* MOST_SITE_MODULES if there is no room. The loader gives the program no path. */
static size_t module_index(const struct place *place)
{
    size_t index = *place->path ? 1 : 0;
    while (index && index < file->heading.module_count &&
           tables->module_starts[index] != place->bias)
        index++;
    if (index == file->heading.module_count && index < MOST_SITE_MODULES) {
        name_module(index, place->path);
        tables->module_starts[file->heading.module_count++] = place->bias;
    }
    return index;
}

/* Sites are numbered from 1. */
static uint32_t find_site(uint64_t hash)
{
    uint32_t site = tables->site_lists[slot_of(hash)];
    while (site && tables->site_hashes[site] != hash)
        site = tables->next_site[site];
    return site;
}

/* The loader's lock is never asked for under ours: a thread that holds it may be allocating. Once
   the file is full, the rest go to its last site, which has no stack. */
static uint32_t add_site(uint64_t hash, void *const *returns, size_t depth)
{
    struct place places[SITE_DEPTH];
    struct place own = {.address = (uintptr_t)add_site};
    size_t count = 0;
    pthread_mutex_unlock(&lock);
    dl_iterate_phdr(find_module, &own);
    for (size_t i = 0; i < depth; i++) {
        places[count] = (struct place){.address = (uintptr_t)returns[i] - 1};
        count += dl_iterate_phdr(find_module, &places[count]) && places[count].path != own.path;
    }
    pthread_mutex_lock(&lock);
    if (file->heading.site_count >= MOST_SITES - 1)
        return (uint32_t)(file->heading.site_count = MOST_SITES);
    struct site *site = &file->sites[file->heading.site_count];
    for (size_t i = 0; i < count; i++) {
        site->modules[i] = (uint8_t)module_index(&places[i]);
        site->addresses[i] = places[i].address - places[i].bias;
    }
    site->depth = count;
    uint32_t number = (uint32_t)++file->heading.site_count;
    tables->site_hashes[number] = hash;
    tables->next_site[number] = tables->site_lists[slot_of(hash)];
    return tables->site_lists[slot_of(hash)] = number;
}

/* `change` wraps round for a loss. */
static void change_held(struct site *site, uint64_t change)
{
    site->bytes_at_peak = site_bytes_at_peak(&file->heading, site);
    site->peak = file->heading.peak;
    site->held_bytes += change;
    tables->held_bytes += change;
    if (tables->held_bytes > tables->peak_bytes) {
        tables->peak_bytes = tables->held_bytes;
        file->heading.peak++;
    }
}

static void count_block(const void *address, uint64_t size, uint64_t weight)
{
    void *returns[SITE_DEPTH];
    size_t depth = (size_t)backtrace(returns, SITE_DEPTH);
    uint64_t hash = 0;
    for (size_t i = 0; i < depth; i++)
        hash = (hash ^ hash >> 29 ^ (uintptr_t)returns[i]) * UINT64_C(0xbf58476d1ce4e5b9);
    pthread_mutex_lock(&lock);
    uint32_t number = find_site(hash);
    number = number ? number : add_site(hash, returns, depth);
    struct site *site = &file->sites[number - 1];
    site->calls += weight;
    site->bytes += size * weight;
    __atomic_store_n(&tables->taken, tables->taken + 1, __ATOMIC_RELAXED);
    /* No process lives to take MOST_BLOCKS: that is more batches than a chance has bits. */
    uint32_t index = tables->spare_blocks ? tables->spare_blocks : ++tables->block_count;
    uint32_t *list = &tables->block_lists[slot_of((uintptr_t)address)];
    tables->spare_blocks = tables->blocks[index].next;
    tables->blocks[index] = (struct block){address, size * weight, number - 1, *list};
    __atomic_store_n(list, index, __ATOMIC_RELAXED);
    change_held(site, size * weight);
    pthread_mutex_unlock(&lock);
}

void *sites_take(void *block, size_t size)
{
    if (!block || !file || is_inside)
        return block;
    is_inside = true;
    int saved_errno = errno;
    uint64_t weight = UINT64_C(1) << __atomic_load_n(&tables->taken, __ATOMIC_RELAXED) / BATCH;
    weight = weight / (1 + size / BYTES_PER_CHANCE);
    if (weight <= 1 || draw() % weight == 0)
        count_block(block, size, weight ? weight : 1);
    errno = saved_errno;
    is_inside = false;
    return block;
}

void sites_forget(const void *block)
{
    if (!block || !file || is_inside)
        return;
    uint32_t *link = &tables->block_lists[slot_of((uintptr_t)block)];
    if (!__atomic_load_n(link, __ATOMIC_RELAXED))
        return;
    pthread_mutex_lock(&lock);
    while (*link && tables->blocks[*link].address != block)
        link = &tables->blocks[*link].next;
    uint32_t index = *link;
    if (index) {
        struct block *found = &tables->blocks[index];
        change_held(&file->sites[found->site], -found->bytes);
        __atomic_store_n(link, found->next, __ATOMIC_RELAXED);
        found->next = tables->spare_blocks;
        tables->spare_blocks = index;
    }
    pthread_mutex_unlock(&lock);
}

/* A forked child counts in a file of its own, and forgets the blocks that it inherited. */
static void open_file(void)
{
    file = NULL;
    random_state = 0;
    pthread_mutex_init(&lock, NULL);
    const char *folder = getenv("TARE_DIR");
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/" SITES_FILE_PREFIX "XXXXXX", folder ? folder : "");
    int descriptor = folder ? mkostemp(path, O_CLOEXEC) : -1;
    if (descriptor < 0)
        return;
    const int both = PROT_READ | PROT_WRITE;
    void *shared = ftruncate(descriptor, sizeof *file) == 0
                       ? mmap(NULL, sizeof *file, both, MAP_SHARED, descriptor, 0)
                       : MAP_FAILED;
    close(descriptor);
    tables = mmap(NULL, sizeof *tables, both, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (shared == MAP_FAILED || tables == MAP_FAILED)
        return;
    is_inside = true;
    file = shared;
    file->heading.module_count = 1;
    name_module(0, "/proc/self/exe");
    is_inside = false;
}

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;
    void *unused;
    backtrace(&unused, 1); /* its first call loads the unwinder, which allocates */
    pthread_atfork(NULL, NULL, open_file);
    open_file();
    errno = saved_errno;
}
