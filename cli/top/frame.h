/* One whole screen: the header, the tabs, the view or the help, and the footer. */
#ifndef TARE_TOP_FRAME_H
#define TARE_TOP_FRAME_H

#include "top/dashboard.h"

void frame_draw(struct dashboard *dashboard, struct canvas screen);

#endif
