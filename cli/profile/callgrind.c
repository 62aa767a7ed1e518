/* Callgrind keeps no stacks. It counts by context, which is a function with its nearest callers,
   and says what each call into a context cost. So a function's own count is exact, and is shared
   out among the ways to it in proportion to those costs. */
#include "profile/callgrind.h"

#include <math.h>

enum { MOST_CALLERS = 48, FINEST_SHARES = 20000 };

/* A place in a context, with what it cost itself or through a call. */
struct site {
    size_t context;
    const struct module *module;
    uint64_t address, count;
};
struct sites VECTOR_OF(struct site);

struct context {
    struct sites calls; /* into it */
    bool is_on_path;
};

struct graph {
    struct symbolizer *symbolizer;
    struct profile *profile;
    enum side side;
    char *program;
    struct name_table names;
    VECTOR(struct context) contexts;
    struct sites costs;
    uint64_t total;
    struct frames path;
};

static size_t find_context(struct graph *graph, const char *object, const char *name)
{
    OWNED char *key = format_text("%s %s", object, name);
    size_t index = name_table_intern(&graph->names, key);
    if (index == graph->contexts.count)
        (void)vector_push(&graph->contexts);
    return index;
}

/* Gives whether two addresses lie in the same functions. */
static bool are_alike(struct graph *graph, const struct site *a, const struct site *b)
{
    if (a->context != b->context || a->module != b->module)
        return false;
    graph->path.count = 0;
    symbolize(graph->symbolizer, a->module, a->address, &graph->path);
    size_t depth = graph->path.count;
    symbolize(graph->symbolizer, b->module, b->address, &graph->path);
    bool alike = graph->path.count == 2 * depth;
    for (size_t i = 0; alike && i < depth; i++)
        alike = graph->path.items[i].name == graph->path.items[depth + i].name;
    graph->path.count = 0;
    return alike;
}

static void add_site(struct graph *graph, struct sites *sites, struct site site)
{
    if (sites->count && are_alike(graph, &sites->items[sites->count - 1], &site))
        sites->items[sites->count - 1].count += site.count;
    else
        *vector_push(sites) = site;
}

static void read_graph(struct graph *graph, char *text)
{
    const char *object = "???";
    const char *callee_object = NULL;
    struct site site = {.context = find_context(graph, object, "")};
    size_t callee = site.context;
    bool is_call = false; /* the line after "calls=" has a callee's cost */
    for (char *line; (line = strsep(&text, "\n")); is_call = text_starts_with(line, "calls=")) {
        if (text_starts_with(line, "cmd:")) {
            char *command = text_trim(line + strlen("cmd:"));
            replace_text(&graph->program, basename(strsep(&command, " ")));
        } else if (text_starts_with(line, "ob=")) {
            object = line + strlen("ob=");
            site.module = NULL;
        } else if (text_starts_with(line, "fn=")) {
            site.context = find_context(graph, object, line + strlen("fn="));
        } else if (text_starts_with(line, "cob=")) {
            callee_object = line + strlen("cob=");
        } else if (text_starts_with(line, "cfn=")) {
            callee =
                find_context(graph, callee_object ? callee_object : object, line + strlen("cfn="));
            callee_object = NULL;
        } else if (text_starts_with(line, "0x")) {
            char *rest;
            site.address = strtoull(line, &rest, 16);
            site.count = strtoull(rest, NULL, 10);
            if (!site.module)
                site.module = modules_open(&graph->symbolizer->modules,
                                           text_equals(object, "???") ? "[unknown]" : object);
            add_site(graph, is_call ? &graph->contexts.items[callee].calls : &graph->costs, site);
            graph->total += is_call ? 0 : site.count;
        }
    }
}

static void climb(struct graph *graph, const struct site *site, uint64_t count, unsigned depth)
{
    size_t before = graph->path.count;
    struct context *context = &graph->contexts.items[site->context];
    symbolize(graph->symbolizer, site->module, site->address, &graph->path);
    context->is_on_path = true;
    double all = 0;
    const struct site *dearest = NULL;
    VECTOR_EACH (call, &context->calls) {
        if (graph->contexts.items[call->context].is_on_path || depth == MOST_CALLERS)
            continue;
        all += (double)call->count;
        dearest = dearest && dearest->count >= call->count ? dearest : call;
    }
    /* The dearest call also takes the shares that are too small to follow. */
    uint64_t left = count;
    VECTOR_EACH (call, &context->calls) {
        if (all == 0 || call == dearest || graph->contexts.items[call->context].is_on_path)
            continue;
        uint64_t share = (uint64_t)floor((double)count * (double)call->count / all);
        if (share > graph->total / FINEST_SHARES && share <= left) {
            climb(graph, call, share, depth + 1);
            left -= share;
        }
    }
    if (dearest) {
        climb(graph, dearest, left, depth + 1);
    } else {
        *vector_push(&graph->path) = (struct frame){.name = graph->program, .kind = FRAME_PROGRAM};
        profile_add_frames(graph->profile, &graph->path, graph->side, 0, left);
    }
    context->is_on_path = false;
    graph->path.count = before;
}

void callgrind_add(struct symbolizer *symbolizer, char *text, struct profile *profile,
                   enum side side)
{
    struct graph graph = {symbolizer, profile, side, .program = copy_text("")};
    read_graph(&graph, text);
    VECTOR_EACH (site, &graph.costs)
        climb(&graph, site, site->count, 0);
    VECTOR_EACH (context, &graph.contexts)
        vector_free(&context->calls);
    vector_free(&graph.contexts);
    vector_free(&graph.costs);
    vector_free(&graph.path);
    name_table_free(&graph.names);
    free(graph.program);
}
