/* One whole screen: the header, the tabs, the view or the help, and the footer. */
#pragma once

#include "top/dashboard.h"

void frame_draw(struct dashboard *dashboard, struct canvas screen);
