/* The lower part of the Engine view: one operator, the memory tiers, and the spills. */
#pragma once

#include "probes/engine/engine_section.h"
#include "top/views/view.h"

/* What a row of the view stands for: a plan node, an operator, both, or a bare engine. */
struct engine_item {
    const tare_engine_snapshot *engine;
    const tare_plan_node_snapshot *node;
    const tare_operator_snapshot *op;
};

/* The rows that the panels need without their charts. */
int engine_panels_height(struct canvas canvas);

void draw_engine_panels(const struct watch *watch, struct canvas canvas, struct engine_item item);
