"""Counters, timers, stages and probes that `tare top`, `serve` and `compare` read from outside.

    rows = tare.Counter("rows_total", "Rows read.")
    rows.add(3)
"""
from ._backend import Error
from ._instruments import (Counter, FloatCounter, Gauge, GaugeHistogram, Histogram, InFlight,
                           Instrument, IntGauge, IntHistogram, Request, Timer, info)
from ._probes import (Batch, Checkpoint, CopyMeter, DeviceTimer, Engine, Operator, PlanNode,
                      Receipt, Tier)
from ._process import check, set_program
from ._scopes import Scope, Timing
from ._snapshots import Snapshot, snapshot
from ._stages import Ledger, Stage, allow_peak_reset, current_stage

__all__ = [
    "Batch", "Checkpoint", "CopyMeter", "Counter", "DeviceTimer", "Engine", "Error", "FloatCounter",
    "Gauge", "GaugeHistogram", "Histogram", "InFlight", "Instrument", "IntGauge", "IntHistogram",
    "Ledger", "Operator", "PlanNode", "Receipt", "Request", "Scope", "Snapshot", "Stage", "Tier",
    "Timer", "Timing", "allow_peak_reset", "check", "current_stage", "info", "set_program",
    "snapshot",
]
