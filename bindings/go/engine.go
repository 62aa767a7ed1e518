package tare

import (
	"fmt"
	"math"
	"sync"
	"time"

	"tare.example/tare.git/bindings/go/internal/native"
)

// Engine is a query engine's hub: its operators, memory tiers, spills and plan.
type Engine struct{ probe }

// Tier is a level of memory.
type Tier uint32

// The tiers.
const (
	TierDevice Tier = iota
	TierHost
	TierDisk
)

type (
	// EngineSnapshot has Operators, Tiers (by Tier), Demotions, Promotions, SpilledBytes,
	// ReloadedBytes and Plan.
	EngineSnapshot = native.EngineSnapshot
	// OperatorSnapshot has ID, Name, Backend, RowsIn, RowsOut, Batches, Elapsed, BytesToDevice,
	// BytesFromDevice and MemoryBytes.
	OperatorSnapshot = native.OperatorSnapshot
	// TierSnapshot has Bytes, PeakBytes and CapacityBytes.
	TierSnapshot = native.TierSnapshot
	// PlanNodeSnapshot has Depth, Name, Backend, Detail, HasOperator and OperatorID.
	PlanNodeSnapshot = native.PlanNodeSnapshot
)

// NewEngine returns the hub of that name, and makes it if it is new.
func NewEngine(name string) *Engine {
	handle, err := native.EngineNew(name)
	return &Engine{probe{handle: handle, err: noted(err)}}
}

// Release undoes NewEngine. Once all of a name's are undone and its operators are released, its
// series go. So don't release a hub that `tare run` should see at exit.
func (e *Engine) Release() { e.release(native.EngineRelease) }

// SetTier gives the bytes that a tier holds.
func (e *Engine) SetTier(tier Tier, bytes uint64) { e.tier(native.TierSet, tier, bytes) }

// AddTier adds to them.
func (e *Engine) AddTier(tier Tier, bytes uint64) { e.tier(native.TierAdd, tier, bytes) }

// SubTier takes from them, and stops at zero.
func (e *Engine) SubTier(tier Tier, bytes uint64) { e.tier(native.TierSub, tier, bytes) }

// SetTierCapacity is shown, not enforced. 0 stands for none.
func (e *Engine) SetTierCapacity(tier Tier, bytes uint64) {
	e.tier(native.TierSetCapacity, tier, bytes)
}

func (e *Engine) tier(change func(native.Handle, uint32, uint64), tier Tier, bytes uint64) {
	e.use(func(h native.Handle) { change(h, uint32(tier), bytes) })
}

// RecordDemotion counts one move to a slower tier. It leaves the tiers' bytes as they are.
func (e *Engine) RecordDemotion(bytes uint64) {
	e.use(func(h native.Handle) { native.Demotion(h, bytes) })
}

// RecordPromotion counts one move back.
func (e *Engine) RecordPromotion(bytes uint64) {
	e.use(func(h native.Handle) { native.Promotion(h, bytes) })
}

// ClearOperators empties the list of operators. They still record, and exported totals go on.
func (e *Engine) ClearOperators() { e.use(native.EngineClearOperators) }

// PlanNode is one step of a plan.
type PlanNode struct {
	Depth                 int // 0 for a root
	Name, Backend, Detail string
	RunsAs                *Operator // or nil
}

// planning keeps operators from being released while a plan's are in use.
var planning sync.RWMutex

// SetPlan replaces the plan. Each parent comes before its children.
func (e *Engine) SetPlan(plan []PlanNode) error {
	planning.RLock()
	defer planning.RUnlock()
	nodes := make([]native.PlanNode, len(plan))
	for i, node := range plan {
		if node.Depth < 0 || node.Depth > math.MaxInt32 {
			return fmt.Errorf("tare: plan node %d has a depth of %d", i, node.Depth)
		}
		nodes[i] = native.PlanNode{Depth: node.Depth, Name: node.Name, Backend: node.Backend, Detail: node.Detail}
		if node.RunsAs != nil {
			nodes[i].RunsAs = node.RunsAs.handle
		}
	}
	return e.try(func(h native.Handle) error { return native.EngineSetPlan(h, nodes) })
}

// Snapshot returns the hub's figures.
func (e *Engine) Snapshot() (snapshot EngineSnapshot, err error) {
	err = e.try(func(h native.Handle) (err error) { snapshot, err = native.EngineRead(h); return })
	return
}

// Operator is one operator of a query.
type Operator struct{ probe }

// NewOperator lists an operator. Its backend is a name such as "cpu", "cuda" or one of the program's
// own; "" is "cpu". Release it when its query ends.
func (e *Engine) NewOperator(name, backend string) *Operator {
	o := &Operator{}
	o.err = noted(e.try(func(h native.Handle) (err error) {
		o.handle, err = native.OperatorRegister(h, name, backend)
		return
	}))
	return o
}

// Release frees the operator, which stays listed with its last figures. Later calls do nothing.
func (o *Operator) Release() {
	planning.Lock()
	defer planning.Unlock()
	o.release(native.OperatorRelease)
}

// RecordBatch counts one batch.
func (o *Operator) RecordBatch(rowsIn, rowsOut uint64, elapsed time.Duration) {
	o.use(func(h native.Handle) { native.OperatorBatch(h, rowsIn, rowsOut, nanoseconds(elapsed)) })
}

// RecordTransfer counts bytes that went to and from the device.
func (o *Operator) RecordTransfer(toDevice, fromDevice uint64) {
	o.use(func(h native.Handle) { native.OperatorTransfer(h, toDevice, fromDevice) })
}

// SetMemory gives the bytes that the operator holds.
func (o *Operator) SetMemory(bytes uint64) {
	o.use(func(h native.Handle) { native.OperatorMemory(h, bytes) })
}

// Snapshot returns the operator's figures.
func (o *Operator) Snapshot() (snapshot OperatorSnapshot, err error) {
	err = o.try(func(h native.Handle) error { snapshot = native.OperatorRead(h); return nil })
	return
}
