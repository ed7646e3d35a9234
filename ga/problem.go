package ga

import (
	"fmt"
	"math"
)

// The limits keep every sum and product of the planner from overflowing.
const (
	maxCount  = 1_000_000_000
	maxAmount = 1e30
)

// A Problem is tasks to place and the pools that could run them.
type Problem struct {
	Kinds []Kind
	Pools []Pool
}

// A Kind is a set of tasks that take the same time.
type Kind struct {
	Tasks int
	// Times holds one task's time on each pool, or +Inf where it cannot run.
	Times []float64
	// Memory is what one task uses, or 0 if that is unknown. Only MemoryQoS reads it.
	Memory float64
}

// A Pool is slots of one speed and price. A slot runs one task at a time.
type Pool struct {
	// Price is per slot and unit of time.
	Price float64
	Slots []Slots
	// Memory is that of the whole pool, or 0 if it is unknown, and MemoryUsed is
	// the part that other work holds. Only MemoryQoS reads them.
	Memory, MemoryUsed float64
}

// Slots is a group of like slots. One that is used starts its first task at
// Ready+Startup, and pays for Startup.
type Slots struct {
	Count          int
	Ready, Startup float64
}

func (p Problem) validate() error {
	for i, pool := range p.Pools {
		if err := pool.validate(); err != nil {
			return fmt.Errorf("pool %d: %w", i, err)
		}
	}
	for i, kind := range p.Kinds {
		if err := kind.validate(p.Pools); err != nil {
			return fmt.Errorf("kind %d: %w", i, err)
		}
	}
	return nil
}

func (p Pool) validate() error {
	if !isAmount(p.Price) {
		return fmt.Errorf("the price is %g; give one from 0 to %g", p.Price, maxAmount)
	}
	if !isAmount(p.Memory) || !isAmount(p.MemoryUsed) {
		return fmt.Errorf("it uses %g of %g memory; give amounts from 0 to %g", p.MemoryUsed, p.Memory, maxAmount)
	}
	for i, group := range p.Slots {
		if group.Count < 0 || group.Count > maxCount {
			return fmt.Errorf("group %d has %d slots; give from 0 to %d", i, group.Count, maxCount)
		}
		if !isAmount(group.Ready) || !isAmount(group.Startup) {
			return fmt.Errorf("group %d is ready at %g and starts up in %g; give times from 0 to %g",
				i, group.Ready, group.Startup, maxAmount)
		}
	}
	return nil
}

func (k Kind) validate(pools []Pool) error {
	if k.Tasks < 0 || k.Tasks > maxCount {
		return fmt.Errorf("it has %d tasks; give from 0 to %d", k.Tasks, maxCount)
	}
	if len(k.Times) != len(pools) {
		return fmt.Errorf("it has %d times for %d pools; give one for each pool", len(k.Times), len(pools))
	}
	for i, time := range k.Times {
		if !isAmount(time) && !math.IsInf(time, 1) {
			return fmt.Errorf("its time on pool %d is %g; give one from 0 to %g, or +Inf where it cannot run",
				i, time, maxAmount)
		}
	}
	if !isAmount(k.Memory) {
		return fmt.Errorf("its memory is %g; give from 0 to %g", k.Memory, maxAmount)
	}
	if k.Tasks > 0 && !k.canRun(pools) {
		return fmt.Errorf("no slot can run its %d tasks; give it a time on a pool that has slots", k.Tasks)
	}
	return nil
}

func (k Kind) canRun(pools []Pool) bool {
	for i, pool := range pools {
		if !math.IsInf(k.Times[i], 1) && pool.hasSlots() {
			return true
		}
	}
	return false
}

func (p Pool) hasSlots() bool {
	for _, group := range p.Slots {
		if group.Count > 0 {
			return true
		}
	}
	return false
}

func isAmount(x float64) bool { return x >= 0 && x <= maxAmount }
