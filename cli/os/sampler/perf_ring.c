/* Reads perf_event's ring buffer; perf_event_open(2) has its layout. */
#include "os/sampler/perf_ring.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/sampler/processor.h"

enum { STACK_BYTES = 32768, RING_BYTES = 1 << 20 };

struct perf_ring {
    struct perf_event_mmap_page *page;
    size_t mapped_bytes;
    uint64_t counted_ns;
    uint64_t record[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

struct perf_ring *perf_ring_open(pid_t thread, uint64_t period_ns)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = period_ns,
        .sample_type =
            PERF_SAMPLE_TIME | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = perf_register_mask,
        .sample_stack_user = STACK_BYTES,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    int event =
        (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return NULL;
    size_t bytes = (size_t)sysconf(_SC_PAGESIZE) + RING_BYTES;
    void *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    close(event); /* the mapping keeps it */
    if (page == MAP_FAILED)
        return NULL;
    struct perf_ring *ring = allocate(1, sizeof *ring);
    ring->page = page;
    ring->mapped_bytes = bytes;
    return ring;
}

static const struct perf_event_header *next_record(struct perf_ring *ring)
{
    uint64_t tail = ring->page->data_tail;
    if (tail == __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE))
        return NULL;
    const char *data = (const char *)ring->page + ring->page->data_offset;
    size_t at = tail % RING_BYTES;
    size_t size = ((const struct perf_event_header *)(const void *)(data + at))->size;
    size_t before_end = size < RING_BYTES - at ? size : RING_BYTES - at;
    memcpy(ring->record, data + at, before_end);
    memcpy((char *)ring->record + before_end, data, size - before_end);
    __atomic_store_n(&ring->page->data_tail, tail + size, __ATOMIC_RELEASE);
    return (const void *)ring->record;
}

bool perf_ring_next(struct perf_ring *ring, struct perf_sample *sample, struct stack_window *window)
{
    enum { TIME = 1, COUNT, ABI, REGISTERS };
    const uint64_t *words = ring->record;
    for (const struct perf_event_header *header; (header = next_record(ring));) {
        if (header->type != PERF_RECORD_SAMPLE || words[ABI] != PERF_SAMPLE_REGS_ABI_64)
            continue;
        *sample = (struct perf_sample){words[TIME], words[COUNT] - ring->counted_ns,
                                       registers_from_perf(words + REGISTERS)};
        ring->counted_ns = words[COUNT];
        /* The room for the stack, its bytes, and how many of them were filled. */
        const uint64_t *stack = words + REGISTERS + __builtin_popcountll(perf_register_mask);
        window->process = NULL;
        window->start = sample->registers.sp;
        window->bytes = (const char *)(stack + 1);
        window->length = stack[0] ? stack[1 + stack[0] / sizeof *stack] : 0;
        return true;
    }
    return false;
}

void perf_ring_close(struct perf_ring *ring)
{
    if (ring)
        (void)munmap(ring->page, ring->mapped_bytes);
    free(ring);
}
