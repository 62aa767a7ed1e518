/* Makes hubs, and keeps each one's list of operators, their totals and its plan. */
#include "probes/engine/engine_hub.h"

#include <inttypes.h>
#include <stdio.h>

/* Its `struct entry` is not the registry's. */
#define entry search_entry
#include <search.h>
#undef entry

#include "instruments/probe_record.h"
#include "probes/common/given_name.h"

enum { TOTALS_LIMIT = 10000 };

/* A forked child keeps the states, as it keeps gauges, and its amounts start from zero. */
#define STATE_TYPE(part, words) ENGINE_PROBE_NAME, part, words, .kept_on_fork = true
static struct probe_record_type hub_type = {STATE_TYPE(PART_HUB, HUB_WORDS)};
static struct probe_record_type totals_type = {STATE_TYPE(PART_TOTALS, TOTALS_WORDS)};
static struct probe_record_type operator_type = {STATE_TYPE(PART_OPERATOR, OPERATOR_WORDS)};
static struct probe_record_type spill_type = {ENGINE_PROBE_NAME, PART_SPILL, SPILL_WORDS,
                                              .striped = true};
static struct probe_record_type work_type = {ENGINE_PROBE_NAME, PART_WORK, WORK_WORDS,
                                             .striped = true};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t last_item_number;
static void *hubs; /* a tree, by name */

void engines_lock(void)
{
    pthread_mutex_lock(&lock);
    own_allocations_begin();
}

void engines_unlock(void)
{
    own_allocations_end();
    pthread_mutex_unlock(&lock);
}

/* Early, so that the host's own fork handlers run outside these and may use a hub. */
__attribute__((constructor(102))) static void hold_engines_across_fork(void)
{
    library_on_fork(engines_lock, engines_unlock, engines_unlock);
}

static void item_remove(const struct engine_item *item)
{
    probe_record_remove(item->state);
    probe_record_remove(item->amounts);
}

static bool item_make(struct engine_item *item, struct probe_record_type *type, const char *name,
                      const uint64_t *state)
{
    char number[24];
    item->number = ++last_item_number;
    snprintf(number, sizeof number, "%" PRIu64, item->number);
    item->state = probe_record_new(type, name);
    item->amounts = probe_record_new(type == &hub_type ? &spill_type : &work_type, number);
    uint64_t *words = probe_record_shared_words(item->state);
    if (!words || !item->amounts) {
        item_remove(item);
        return library_fail(OUT_OF_MEMORY);
    }
    for (size_t i = ITEM_NUMBER + 1; i < type->word_count; i++)
        STORE_RELEASE(&words[i], state[i]);
    STORE_RELEASE(&words[ITEM_NUMBER], item->number);
    return true;
}

static void item_store(const struct engine_item *item, size_t word, uint64_t value)
{
    uint64_t *words = probe_record_shared_words(item->state);
    if (words)
        STORE_RELEASE(&words[word], value);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const tare_engine *)a)->name, ((const tare_engine *)b)->name);
}

static tare_engine *find_or_make_hub(struct buffer *name)
{
    tare_engine *const *found = tfind(&(tare_engine){.name = name->data}, &hubs, compare_names);
    if (found)
        return *found;
    tare_engine *hub = calloc(1, sizeof *hub);
    if (hub && item_make(&hub->own, &hub_type, name->data, (uint64_t[HUB_WORDS]){0})) {
        hub->name = name->data;
        if (tsearch(hub, &hubs, compare_names)) {
            *name = (struct buffer){0};
            return hub;
        }
        item_remove(&hub->own);
    }
    free(hub);
    library_fail(OUT_OF_MEMORY);
    return NULL;
}

tare_engine *tare_engine_new(const char *name)
{
    struct buffer valid = {0};
    HOLD_LOCK(engines);
    tare_engine *hub =
        given_name_append(&valid, name, "an engine hub") ? find_or_make_hub(&valid) : NULL;
    if (hub)
        hub->holders++;
    buffer_free(&valid);
    return hub;
}

/* `key` is the backend's mark, a byte that holds its number plus one, and then the name. NULL
 * without memory. */
static const struct engine_item *find_or_make_totals(tare_engine *hub, const char *key)
{
    char overflow_key[] = "0__overflow__";
    size_t index = name_table_find(&hub->totals_names, key, strlen(key));
    if (index == NAME_NOT_FOUND && hub->totals.count >= TOTALS_LIMIT) {
        overflow_key[0] = key[0];
        key = overflow_key;
        index = name_table_find(&hub->totals_names, key, strlen(key));
    }
    if (index != NAME_NOT_FOUND)
        return &hub->totals.items[index];

    uint64_t state[TOTALS_WORDS] = {
        [TOTALS_HUB] = hub->own.number, [TOTALS_BACKEND] = (unsigned char)key[0] - 1U};
    struct engine_item *totals = vector_try_push(&hub->totals);
    if (totals && item_make(totals, &totals_type, key + 1, state)) {
        if (name_table_add(&hub->totals_names, key, strlen(key)) != NAME_NOT_FOUND)
            return totals;
        item_remove(totals);
    }
    hub->totals.count = hub->totals_names.entries.count;
    return NULL;
}

static void operator_free(tare_operator *op)
{
    item_remove(&op->own);
    free(op);
}

static void unlist_before(tare_engine *hub, uint64_t first_listed)
{
    hub->first_listed = first_listed;
    item_store(&hub->own, HUB_FIRST_LISTED, first_listed);
    while (hub->oldest && hub->oldest->id < first_listed) {
        tare_operator *op = hub->oldest;
        hub->oldest = op->newer;
        if (op->released)
            operator_free(op);
    }
}

static tare_operator *add_operator(tare_engine *hub, const struct buffer *key, tare_backend backend)
{
    const struct engine_item *totals = find_or_make_totals(hub, key->data);
    tare_operator *op = totals ? malloc(sizeof *op + key->length) : NULL;
    if (!op) {
        library_fail(OUT_OF_MEMORY);
        return NULL;
    }
    *op = (tare_operator){.totals = *totals, .hub = hub, .id = hub->next_id, .backend = backend};
    memcpy(op->name, key->data + 1, key->length);
    /* Evicting first means that no reader finds more than the limit. */
    if (hub->next_id - hub->first_listed == LISTED_OPERATOR_LIMIT)
        unlist_before(hub, hub->first_listed + 1);
    uint64_t state[OPERATOR_WORDS] = {[OPERATOR_TOTALS] = totals->number, [OPERATOR_ID] = op->id};
    if (!item_make(&op->own, &operator_type, op->name, state)) {
        free(op);
        return NULL;
    }
    hub->next_id++;
    hub->holders++;
    *(hub->oldest ? &hub->newest->newer : &hub->oldest) = op;
    return hub->newest = op;
}

tare_operator *tare_operator_register(tare_engine *engine, const char *name, tare_backend backend)
{
    if (!engine)
        return NULL;
    if (!tare_backend_name(backend)) {
        library_fail("%d is not a tare_backend", (int)backend);
        return NULL;
    }
    struct buffer key = {0};
    HOLD_LOCK(engines);
    buffer_append_char(&key, (char)(backend + 1));
    tare_operator *op =
        given_name_append(&key, name, "an operator") ? add_operator(engine, &key, backend) : NULL;
    buffer_free(&key);
    return op;
}

/* Children go before their parents, so that no reader finds one without the other. */
static void let_go(tare_engine *hub)
{
    if (--hub->holders > 0)
        return;
    unlist_before(hub, hub->next_id);
    VECTOR_EACH (totals, &hub->totals)
        item_remove(totals);
    item_remove(&hub->own);
    tdelete(hub, &hubs, compare_names);
    name_table_free(&hub->totals_names);
    vector_free(&hub->totals);
    buffer_free(&hub->plan);
    free(hub->name);
    free(hub);
}

void tare_engine_release(tare_engine *engine)
{
    if (!engine)
        return;
    HOLD_LOCK(engines);
    let_go(engine);
}

void tare_operator_release(tare_operator *op)
{
    if (!op)
        return;
    HOLD_LOCK(engines);
    op->released = true;
    tare_engine *hub = op->hub;
    if (op->id < hub->first_listed)
        operator_free(op);
    else
        item_store(&op->own, OPERATOR_RELEASED, 1);
    let_go(hub);
}

void tare_engine_clear_operators(tare_engine *engine)
{
    if (!engine)
        return;
    HOLD_LOCK(engines);
    unlist_before(engine, engine->next_id);
}

static const char *node_problem(const tare_engine *hub, const tare_plan_node *node)
{
    if (node->depth >= PLAN_NODE_LIMIT)
        return "its depth is over 4095";
    if (!tare_backend_name(node->backend))
        return "its backend is not a tare_backend";
    if (node->runs_as && node->runs_as->hub != hub)
        return "it runs as an operator of another hub";
    return NULL;
}

static bool pack_node(const tare_engine *hub, const tare_plan_node *nodes, size_t position,
                      struct buffer *out)
{
    const tare_plan_node *node = &nodes[position];
    char which[48];
    snprintf(which, sizeof which, "node %zu of the plan", position);
    const char *problem = node_problem(hub, node);
    if (problem)
        return library_fail("%s: %s", which, problem);
    struct packed_node fixed = {(uint16_t)node->depth, (uint16_t)node->backend,
                                node->runs_as != NULL, node->runs_as ? node->runs_as->id : 0};
    buffer_append(out, &fixed, sizeof fixed);
    if (!given_name_append(out, node->name, which))
        return false;
    buffer_append_char(out, '\0');
    if (node->detail)
        buffer_append_valid_utf8(out, node->detail, strnlen(node->detail, PUBLISHED_SIZE_LIMIT));
    buffer_append_char(out, '\0');
    if (out->length > PUBLISHED_SIZE_LIMIT)
        return library_fail("%s: the plan is over %d MiB", which, PUBLISHED_SIZE_LIMIT >> 20);
    return out->failed ? library_fail(OUT_OF_MEMORY) : true;
}

bool tare_engine_set_plan(tare_engine *engine, const tare_plan_node *nodes, size_t count)
{
    if (!engine)
        return false;
    if (count > PLAN_NODE_LIMIT || (count > 0 && !nodes))
        return library_fail("a plan is an array of at most %d nodes", PLAN_NODE_LIMIT);
    struct buffer plan = {0};
    bool done = true;
    HOLD_LOCK(engines);
    for (size_t i = 0; done && i < count; i++)
        done = pack_node(engine, nodes, i, &plan);
    done = done && probe_record_publish(engine->own.state, buffer_text(&plan), plan.length);
    buffer_free(done ? &engine->plan : &plan);
    if (done)
        engine->plan = plan;
    return done;
}
