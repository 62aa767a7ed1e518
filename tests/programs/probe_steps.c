/* Drives the engine hub, the checkpoint recorder and the device meters for the tests.
   Each argument is one step: a word, then numbers, and perhaps a name after a colon. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tare/tare.h>
#include <unistd.h>

enum { HANDLE_LIMIT = 16, NODE_LIMIT = 64 };

static tare_engine *engine;
static tare_checkpoint *recorder;
static tare_operator *handles[HANDLE_LIMIT];
static tare_plan_node nodes[NODE_LIMIT];
static size_t node_count;
static tare_phase_timing open_phase;

struct step {
    char word[32];
    uint64_t n[6];
    char *name;
};

static bool is(const struct step *step, const char *word)
{
    return strcmp(step->word, word) == 0;
}

static void churn(tare_engine *hub, uint64_t count, const char *name)
{
    for (uint64_t i = 0; i < count; i++) {
        tare_operator *op = tare_operator_register(hub, name, TARE_BACKEND_CPU);
        tare_operator_record_batch(op, 2, 1, 3);
        tare_operator_release(op);
    }
}

/* Until it is killed: batches, plans and copies, each with a pattern that a tear would break. */
static void write_for_ever(void)
{
    tare_operator *op = tare_operator_register(engine, "busy", TARE_BACKEND_CPU);
    tare_engine *churned = tare_engine_new("churned"); /* or its operators would evict that one */
    for (uint32_t round = 0;; round++) {
        size_t count = 1 + round % 9;
        char name[] = {(char)('0' + count), '\0'};
        for (size_t i = 0; i < count; i++)
            nodes[i] = (tare_plan_node){(uint32_t)i, name, TARE_BACKEND_CPU, name, op};
        tare_engine_set_plan(engine, nodes, count);
        for (int i = 0; i < 400; i++)
            tare_operator_record_batch(op, 7, 5, 3);
        for (int phase = TARE_PHASE_PREPARE_CLAIM; phase <= TARE_PHASE_PUBLICATION; phase++)
            tare_checkpoint_record_phase(recorder, TARE_OPERATION_CAPTURE, phase, 11);
        churn(churned, 1, "brief");
        if (round == 0 && (puts("ready") == EOF || fflush(stdout)))
            exit(1);
    }
}

/* "node HANDLE DEPTH BACKEND:NAME DETAIL" */
static void add_node(const struct step *step, const tare_operator *op)
{
    char *detail = step->name;
    const char *name = strsep(&detail, " ");
    nodes[node_count++ % NODE_LIMIT] =
        (tare_plan_node){(uint32_t)step->n[1], name, step->n[2], detail, op};
}

static void set_plan(void)
{
    if (!tare_engine_set_plan(engine, nodes, node_count))
        exit(1);
    node_count = 0;
}

static bool take_engine_step(const struct step *step)
{
    const uint64_t *n = step->n;
    tare_operator **op = &handles[n[0] % HANDLE_LIMIT];
    if (is(step, "engine"))
        engine = tare_engine_new(step->name);
    else if (is(step, "register"))
        *op = tare_operator_register(engine, step->name, n[1]);
    else if (is(step, "release"))
        tare_operator_release(*op);
    else if (is(step, "batch"))
        tare_operator_record_batch(*op, n[1], n[2], n[3]);
    else if (is(step, "transfer"))
        tare_operator_record_transfer(*op, n[1], n[2]);
    else if (is(step, "memory"))
        tare_operator_set_memory(*op, n[1]);
    else if (is(step, "churn"))
        churn(engine, n[0], step->name);
    else if (is(step, "clear"))
        tare_engine_clear_operators(engine);
    else if (is(step, "set"))
        tare_engine_tier_set(engine, n[0], n[1]);
    else if (is(step, "add"))
        tare_engine_tier_add(engine, n[0], n[1]);
    else if (is(step, "sub"))
        tare_engine_tier_sub(engine, n[0], n[1]);
    else if (is(step, "capacity"))
        tare_engine_tier_set_capacity(engine, n[0], n[1]);
    else if (is(step, "demote"))
        tare_engine_record_demotion(engine, n[0]);
    else if (is(step, "promote"))
        tare_engine_record_promotion(engine, n[0]);
    else if (is(step, "node"))
        add_node(step, *op);
    else if (is(step, "plan"))
        set_plan();
    else
        return false;
    return true;
}

static tare_receipt receipt_of(const uint64_t *n)
{
    return (tare_receipt){n[0], n[1], n[2], n[3]};
}

static tare_receipt receipt_between(char *seconds)
{
    double start = strtod(seconds, &seconds);
    return tare_receipt_from_seconds(true, true, start, strtod(seconds, NULL));
}

static bool take_checkpoint_step(const struct step *step)
{
    const uint64_t *n = step->n;
    if (is(step, "recorder"))
        recorder = tare_checkpoint_new(step->name);
    else if (is(step, "phase"))
        tare_checkpoint_record_phase(recorder, n[0], n[1], n[2]);
    else if (is(step, "cache"))
        tare_checkpoint_record_cache(recorder, n[0], n[1]);
    else if (is(step, "begin"))
        open_phase = tare_checkpoint_begin_phase(recorder, n[0], n[1]);
    else if (is(step, "end"))
        tare_checkpoint_end(&open_phase);
    else if (is(step, "submitted"))
        tare_checkpoint_record_submitted(recorder, n[0], n[1], n[2]);
    else if (is(step, "indeterminate"))
        tare_checkpoint_record_indeterminate(recorder, n[0], n[1], n[2]);
    else if (is(step, "receipt"))
        tare_checkpoint_record_receipt(recorder, n[0], receipt_of(n + 1));
    else if (is(step, "metal"))
        tare_checkpoint_record_receipt(recorder, n[0], receipt_between(step->name));
    else if (is(step, "reset"))
        tare_checkpoint_reset(recorder);
    else if (is(step, "timer"))
        tare_device_timer_record(tare_device_timer_new(step->name), receipt_of(n));
    else if (is(step, "meter"))
        tare_copy_meter_record(tare_copy_meter_new(step->name), n[0], n[1]);
    else
        return false;
    return true;
}

static bool take_process_step(const struct step *step)
{
    if (is(step, "sleep")) {
        usleep((useconds_t)step->n[0]);
    } else if (is(step, "fork")) { /* the child takes the remaining steps */
        if (fork() > 0)
            exit(wait(NULL) < 0);
    } else if (is(step, "busy")) {
        write_for_ever();
    } else {
        return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct step step = {.name = strchrnul(argv[i], ':')};
        if (*step.name)
            *step.name++ = '\0';
        sscanf(argv[i], "%31s %" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64, step.word,
               &step.n[0], &step.n[1], &step.n[2], &step.n[3], &step.n[4]);
        if (!take_engine_step(&step) && !take_checkpoint_step(&step) && !take_process_step(&step)) {
            fprintf(stderr, "no step \"%s\"\n", argv[i]);
            return 2;
        }
    }
    return 0;
}
