//go:build cgo

package tare

import (
	"bytes"
	"context"
	"encoding/json"
	"runtime"
	"testing"
	"time"
)

var sink [][]byte

func stageFigures(t *testing.T, name string) map[string]any {
	t.Helper()
	snapshot, _ := TakeSnapshot()
	var text bytes.Buffer
	same(t, snapshot.Write(&text, JSON), nil)
	var parsed struct {
		Processes []struct{ Stages []map[string]any }
	}
	same(t, json.Unmarshal(text.Bytes(), &parsed), nil)
	for _, stage := range parsed.Processes[0].Stages {
		if stage["name"] == name {
			return stage
		}
	}
	t.Fatalf("no stage %s", name)
	return nil
}

func TestStagesNestByContextAndHaveTheRuntimesFigures(t *testing.T) {
	ctx, outer := BeginStage(context.Background(), "outer")
	together(1, func(int) {
		ctx, stage := BeginStage(ctx, "inner")
		sink = make([][]byte, 1000)
		for i := range sink {
			sink[i] = make([]byte, 16<<10)
		}
		for i, sampled := 0, uint64(0); i < 5000 && sampled < 16384000; i++ {
			time.Sleep(sampleInterval)
			peaks.mu.Lock()
			sampled = peaks.open[stage]
			peaks.mu.Unlock()
		}
		sink = nil
		runtime.GC()
		StageFrom(ctx).SetItems(7)
		stage.End(0)
	})
	same(t, outer.End(1), nil)
	fails(t, outer.End(1), "ended already")
	got := stageFigures(t, "outer/inner")
	for key, limits := range map[string][2]float64{
		"items": {7, 7}, "allocs": {1001, 1100}, "alloc_bytes": {16384000, 16500000},
		"peak_heap_bytes": {16384000, 1e8}, "held_heap_bytes": {1, 8e6}, "gc_collections": {1, 100},
		"gc_pause_seconds": {1e-9, 100}, "gc_cpu_fraction": {1e-9, 1.01},
	} {
		if value, ok := got[key].(float64); !ok || value < limits[0] || value > limits[1] {
			t.Errorf("%s is not within %v in %v", key, limits, got)
		}
	}
	_, bad := BeginStage(ctx, "a.b")
	fails(t, bad.End(0), "dot")
	fails(t, StageFrom(context.Background()).Note("x"), "no stage")
	_, err := NewLedger(Provenance{RequireMeasured: true})
	fails(t, err, "measured")
}

func TestAnEngineGivesItsFiguresAndOutlastsItsRelease(t *testing.T) {
	engine := NewEngine("sql")
	scan := engine.NewOperator("scan", "rocm")
	together(4, func(int) { scan.RecordBatch(10, 5, time.Millisecond) })
	scan.RecordTransfer(1, 2)
	scan.SetMemory(3)
	engine.SetTierCapacity(TierHost, 100)
	engine.AddTier(TierHost, 50)
	engine.SubTier(TierHost, 20)
	engine.RecordDemotion(8)
	engine.RecordPromotion(9)
	same(t, engine.SetPlan([]PlanNode{{Name: "sort"}, {Depth: 1, Name: "scan", Backend: "cuda", Detail: "t", RunsAs: scan}}), nil)
	got, _ := engine.Snapshot()
	same(t, got, EngineSnapshot{
		Operators: []OperatorSnapshot{{Name: "scan", Backend: "rocm", RowsIn: 40, RowsOut: 20, Batches: 4,
			Elapsed: 4 * time.Millisecond, BytesToDevice: 1, BytesFromDevice: 2, MemoryBytes: 3}},
		Tiers:     [3]TierSnapshot{TierHost: {Bytes: 30, PeakBytes: 50, CapacityBytes: 100}},
		Demotions: 1, Promotions: 1, SpilledBytes: 8, ReloadedBytes: 9,
		Plan: []PlanNodeSnapshot{{Name: "sort", Backend: "cpu"},
			{Depth: 1, Name: "scan", Backend: "cuda", Detail: "t", HasOperator: true}},
	})
	fails(t, engine.NewOperator("join", "No Such").Err(), "backend")
	together(4, func(int) { scan.RecordBatch(1, 1, 1); scan.Release(); engine.Release() })
	_, err := scan.Snapshot()
	fails(t, err, "released")
}

func TestACheckpointGivesItsFigures(t *testing.T) {
	model := NewCheckpoint("model")
	elapsed := uint64(model.BeginPhase(Restore, PhasePublication).End())
	model.RecordCache(CacheAbandonedRecovery, 5)
	model.RecordSubmitted(Capture, 100, 2)
	model.RecordReceipt(Capture, Receipt{Timing: true, Succeeded: true, Answer: AnswerMeasured, Elapsed: 6})
	var want CheckpointSnapshot
	want.Restore.Phases[PhasePublication] = Durations{Samples: 1, TotalNs: elapsed, MaxNs: elapsed}
	want.Cache[CacheAbandonedRecovery] = Durations{Samples: 1, TotalNs: 5, MaxNs: 5}
	copies := &want.Capture.Submitted
	copies.Samples, copies.TotalBytes, copies.MaxBytes, copies.TotalCommands, copies.MaxCommands = 1, 100, 100, 2, 2
	want.Capture.Device.Measured = Durations{Samples: 1, TotalNs: 6, MaxNs: 6}
	got, _ := model.Snapshot()
	same(t, got, want)
	model.Reset()
	got, _ = model.Snapshot()
	same(t, got, CheckpointSnapshot{})
}
