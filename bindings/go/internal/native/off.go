//go:build !(cgo && linux && !android && (amd64 || arm64))

package native

import "time"

// The functions of on.go, for a build without libtare.

func Version() string                                                                { return "" }
func Check() error                                                                   { return ErrOff }
func SetProgram(name string) error                                                   { return ErrOff }
func FamilyNew(kind Kind, name, help string, o FamilyOptions) (Handle, error)        { return nil, ErrOff }
func FamilyLookup(family Handle, values []string) (uint64, error)                    { return 0, ErrOff }
func FamilyRemove(family Handle, values []string) bool                               { return false }
func FamilyCount(family Handle) int                                                  { return 0 }
func TableOffset() uintptr                                                           { return 0 }
func CellTake(id uint64) Cell                                                        { return Cell{} }
func CellRecord(cell Cell, value uint64)                                             {}
func CellFree(cell Cell)                                                             {}
func Record(kind Kind, id, value uint64)                                             {}
func RecordWeighted(kind Kind, id, value, weight uint64)                             {}
func Set(kind Kind, id, value uint64)                                                {}
func Get(kind Kind, id uint64) uint64                                                { return 0 }
func GaugeHistogramObserve(id uint64, values []uint64)                               {}
func GaugeHistogramSet(id uint64, counts []uint64) error                             { return ErrOff }
func RequestBegin(id uint64) Request                                                 { return Request{} }
func RequestEnd(r Request)                                                           {}
func StageBegin(parent uint64, name string) (uint64, error)                          { return 0, ErrOff }
func StageEnd(id, items uint64, heap Heap, collections, pauseNs, cpuNs uint64) error { return ErrOff }
func StageSetItems(id, items uint64) error                                           { return ErrOff }
func StageSetOutput(id, bytes uint64) error                                          { return ErrOff }
func StageAddNote(id uint64, note string) error                                      { return ErrOff }
func StageWatch(id, timer uint64) error                                              { return ErrOff }
func ProcessCPU() time.Duration                                                      { return 0 }
func AllowPeakReset(allowed bool)                                                    {}
func TimeSync(sync func() error) error                                               { return sync() }
func LedgerNew(profile, box, corpus, commit string, dirty, requireMeasured bool) (Handle, error) {
	return nil, ErrOff
}
func LedgerText(ledger Handle, json bool) ([]byte, error)                            { return nil, ErrOff }
func LedgerFree(ledger Handle)                                                       {}
func SnapshotTake() (Handle, error)                                                  { return nil, ErrOff }
func SnapshotReadSegment(path string) (Handle, error)                                { return nil, ErrOff }
func SnapshotReadProcess(pid int) (Handle, error)                                    { return nil, ErrOff }
func SnapshotReadProgram(program string) (Handle, error)                             { return nil, ErrOff }
func SnapshotFree(snapshot Handle)                                                   {}
func SnapshotText(snapshot Handle, format uint32) ([]byte, error)                    { return nil, ErrOff }
func SnapshotSeries(handle Handle) []Series                                          { return nil }
func SnapshotQuantile(handle Handle, position int, fraction float64) (float64, bool) { return 0, false }
func EngineNew(name string) (Handle, error)                                          { return nil, ErrOff }
func EngineRelease(h Handle)                                                         {}
func EngineClearOperators(h Handle)                                                  {}
func TierSet(h Handle, tier uint32, n uint64)                                        {}
func TierAdd(h Handle, tier uint32, n uint64)                                        {}
func TierSub(h Handle, tier uint32, n uint64)                                        {}
func TierSetCapacity(h Handle, tier uint32, n uint64)                                {}
func Demotion(h Handle, bytes uint64)                                                {}
func Promotion(h Handle, bytes uint64)                                               {}
func EngineSetPlan(h Handle, plan []PlanNode) error                                  { return ErrOff }
func EngineRead(h Handle) (EngineSnapshot, error)                                    { return EngineSnapshot{}, ErrOff }
func OperatorRegister(h Handle, name, backendName string) (Handle, error)            { return nil, ErrOff }
func OperatorRelease(h Handle)                                                       {}
func OperatorBatch(h Handle, rowsIn, rowsOut, ns uint64)                             {}
func OperatorTransfer(h Handle, to, from uint64)                                     {}
func OperatorMemory(h Handle, bytes uint64)                                          {}
func OperatorRead(h Handle) OperatorSnapshot                                         { return OperatorSnapshot{} }
func CheckpointNew(name string) (Handle, error)                                      { return nil, ErrOff }
func CheckpointRelease(h Handle)                                                     {}
func CheckpointReset(h Handle)                                                       {}
func CheckpointPhase(h Handle, operation, phase uint32, ns uint64)                   {}
func CheckpointCache(h Handle, phase uint32, ns uint64)                              {}
func CheckpointSubmitted(h Handle, operation uint32, bytes, commands uint64)         {}
func CheckpointIndeterminate(h Handle, operation uint32, bytes, commands uint64)     {}
func CheckpointReceipt(h Handle, operation uint32, timing, succeeded bool, answer uint32, ns uint64) {
}
func CheckpointRead(h Handle) CheckpointSnapshot { return CheckpointSnapshot{} }
