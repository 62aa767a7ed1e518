/* libtare: counters, gauges, histograms and timers that other processes can read.

   There is no set-up call. Unless its comment says otherwise, every call may be made
   from any thread, in constructors and exit handlers too. docs/instrumenting.md says which
   calls a signal handler may make, and which use malloc. */
#ifndef TARE_TARE_H
#define TARE_TARE_H

#include <tare/base.h>
#include <tare/cell.h>
#include <tare/checkpoint.h>
#include <tare/counter.h>
#include <tare/device.h>
#include <tare/engine.h>
#include <tare/family.h>
#include <tare/gauge.h>
#include <tare/gauge_histogram.h>
#include <tare/histogram.h>
#include <tare/in_flight.h>
#include <tare/ledger.h>
#include <tare/meters.h>
#include <tare/snapshot.h>
#include <tare/stage.h>
#include <tare/timer.h>

#endif
