/* The services of one trial: started fresh, awaited, read before and after, and stopped. */
#pragma once

#include "os/service_usage.h"
#include "runner/lane/hook.h"
#include "runner/lane/lane.h"
#include "values/instruments.h"

enum moment { BEFORE_WORKLOAD, AFTER_WORKLOAD, MOMENT_COUNT };

struct service_reading {
    struct service_usage usage;  /* of a service that tare started, */
    struct snapshot instruments; /* and its segments */
    struct buffer resources;     /* what `snapshot:` printed */
    struct buffer metrics;       /* what `metrics:` printed */
};

struct service {
    const struct contract_service *written;
    struct launcher *launcher;
    struct setting setting;
    char *segments;
    struct tree_counter clock;
    bool has_unread; /* segments */
    int log;         /* 0 until it is started */
    struct service_reading readings[MOMENT_COUNT];
};

/* Set the first five and leave the rest zero. */
struct services {
    const struct contract *contract;
    struct lane *lane;
    const char *heap_library; /* NULL without --heap */
    char **unread;            /* see instruments_read */
    const char *trial_folder; /* for their logs; may be NULL */
    VECTOR(struct service) list;
    VECTOR(int) alarms;    /* readable once a service has died */
    bool probe_is_missing; /* the shell found no program for the last one */
};

/* Sets TARE_PORT, and TARE_PORT_NAME for each service. */
bool services_assign_ports(const struct services *services, struct text_pairs *environment,
                           struct error *error);

/* Starts each in turn and waits until it is ready, then takes the first readings. */
enum step services_start(struct services *services, const struct setting *setting,
                         struct error *error);

/* Takes the second readings if all went well `so_far`, and stops the services whatever
   happened. Gives the trial's outcome: a service's death explains a workload's failure. */
enum step services_stop(struct services *services, enum step so_far, struct error *error);

/* Adds `service.NAME.*` and the sums. Fails, with the trial's reason, where the readings
   can't be compared. */
bool services_add_values(struct services *services, struct record *record, struct trial *trial,
                         struct error *error);

/* Appends what the services had used at that moment, as a resource snapshot. */
void services_write_resources(const struct services *services, enum moment moment,
                              struct buffer *out);

void services_free(struct services *services);
