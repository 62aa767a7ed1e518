//go:build !cgo

package tare

import (
	"context"
	"io"
	"testing"
)

func TestWithoutLibtareAllRunsAndSaysSo(t *testing.T) {
	rows := NewCounterVec("rows_total", "", []string{"table"}).With("a")
	for i := 0; i < 1000; i++ {
		rows.Inc()
		NewTimer("commit", "").Begin().End()
	}
	NewGauge("depth", "").Set(1)
	NewInFlight("open", "").Begin().End()
	NewCheckpoint("model").BeginPhase(Capture, PhasePublication).End()
	operator := NewEngine("sql").NewOperator("scan", "")
	operator.RecordBatch(1, 1, 1)
	_, stage := BeginStage(context.Background(), "load")
	_, snapshotErr := TakeSnapshot()
	ledger, _ := NewLedger(Provenance{})
	for i, err := range []error{Check(), rows.Err(), operator.Err(), stage.End(1), snapshotErr, ledger.WriteJSON(io.Discard)} {
		if err != ErrOff {
			t.Errorf("error %d is %v", i, err)
		}
	}
	if TimeSync(func() error { return io.EOF }) != io.EOF {
		t.Error("the sync was not called")
	}
}
