/* An open request is its start time, in a word that was zero. New requests look for one
   in the newest page, and a page twice its size is added when that is crowded. */
#include <tare/in_flight.h>

#include "instruments/labels.h"
#include "instruments/library.h"
#include "instruments/shelf.h"

/* In a page that is half full, all of these fail once in four billion requests. */
enum { ATTEMPTS = 32 };

/* The place that this thread last found, which is likely free again and in its cache. */
static THREAD_LOCAL uint64_t last_choice;

tare_in_flight tare_in_flight_new(const char *name, const char *help, const uint64_t *bounds,
                                  size_t bound_count)
{
    return (tare_in_flight){plain_series(KIND_IN_FLIGHT, name, help, bounds, bound_count)};
}

tare_in_flight tare_in_flight_with(tare_family *family, const char *const *values, size_t count)
{
    return (tare_in_flight){family_lookup(family, KIND_IN_FLIGHT, values, count)};
}

static bool take_place(struct shared_stripe *shared, unsigned page, tare_request *request)
{
    uint64_t *starts = shared->pages[page];
    uint64_t choice = last_choice ? last_choice : (uintptr_t)&last_choice * 0x9e3779b97f4a7c15U;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t position = (choice >> 32) & (page_slots(page) - 1);
        uint64_t empty = 0;
        if (!LOAD_RELAXED(&starts[position]) &&
            SWAP_IF_EQUAL(&starts[position], &empty, request->began_)) {
            last_choice = choice;
            request->place_ = (uint64_t)page << 32 | position;
            return true;
        }
        choice = choice * 6364136223846793005U + 1442695040888963407U;
    }
    return false;
}

/* True if the tracker now has more than `page_count` pages, whoever added one. */
static bool add_page(struct shared_stripe *shared, unsigned page_count)
{
    if (page_count == IN_FLIGHT_PAGES || !library_lock())
        return false;
    if (shared->page_count == page_count) {
        uint64_t *page =
            segment_allocate_for(shared->stripe, &registry.values, page_slots(page_count) * 8);
        if (page) {
            shared->pages[page_count] = page;
            STORE_RELEASE(&shared->stripe->words[page_count], segment_offset_of(page));
            STORE_RELEASE(&shared->page_count, page_count + 1);
        }
    }
    bool added = shared->page_count > page_count;
    library_unlock();
    return added;
}

tare_request tare_in_flight_begin(tare_in_flight tracker)
{
    struct shared_stripe *shared = shelf_stripe(tracker.id, KIND_IN_FLIGHT);
    if (!shared)
        return (tare_request){0};
    tare_request request = {.tracker = tracker, .began_ = monotonic_ns()};
    unsigned page_count;
    do {
        page_count = LOAD_ACQUIRE(&shared->page_count);
        if (page_count > 0 && take_place(shared, page_count - 1, &request))
            return request;
    } while (add_page(shared, page_count));
    segment_flag(SEGMENT_LOST_DATA);
    return (tare_request){0};
}

void tare_in_flight_end(tare_request *request)
{
    struct shared_stripe *shared =
        request ? shelf_stripe(request->tracker.id, KIND_IN_FLIGHT) : NULL;
    if (!shared)
        return;
    uint64_t page = request->place_ >> 32;
    uint32_t position = (uint32_t)request->place_;
    /* In a forked child the place may not exist, or may hold a later request. */
    if (page < LOAD_ACQUIRE(&shared->page_count) && position < page_slots((unsigned)page))
        SWAP_IF_EQUAL(&shared->pages[page][position], &request->began_, 0);
    *request = (tare_request){0};
}
