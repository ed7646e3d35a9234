package stages

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/ga"
)

// A Graph is stages to plan and the pools whose cores they compete for.
type Graph struct {
	Stages []Stage
	Pools  []Pool
}

// A Pool is a cluster: cores of one speed and price.
type Pool struct {
	// Price is per core and unit of time.
	Price float64
	Cores []Cores
}

// Cores is a group of cores that are free from Ready on.
type Cores struct {
	Count int
	Ready float64
}

// A Stage is tasks that may start when all those of some other stages have ended.
type Stage struct {
	// After holds indexes in Graph.Stages.
	After     []int
	NotBefore float64
	// Shapes holds several for a moldable stage. All its tasks take the same one.
	Shapes []Shape
}

// A Shape is one way to run a stage. A slot is the cores that one task takes,
// and runs tasks of the stage back to back.
type Shape struct {
	Kinds []ga.Kind
	// Widths holds, by pool, the cores of a slot. Nil means one everywhere.
	Widths []int
	// Delays holds, by pool, the unpaid wait from when the stage could start,
	// in a queue or for its inputs. Nil means none.
	Delays []float64
	// Startups holds, by pool, the paid time that each used slot needs before
	// its first task. Nil means none.
	Startups []float64
}

// The limits keep every sum and product of the planner from overflowing.
const (
	maxCount  = 1_000_000_000
	maxAmount = 1e30
)

func (g Graph) validate() error {
	for i, pool := range g.Pools {
		if err := pool.validate(); err != nil {
			return fmt.Errorf("pool %d: %w", i, err)
		}
	}
	for i, stage := range g.Stages {
		if err := stage.validate(g); err != nil {
			return fmt.Errorf("stage %d: %w", i, err)
		}
	}
	return nil
}

func (p Pool) validate() error {
	err, total := checkAmounts("the price", p.Price), 0
	for _, group := range p.Cores {
		total += group.Count
		err = cmp.Or(err, checkCount("the number of cores", group.Count), checkAmounts("a ready time", group.Ready))
	}
	return cmp.Or(err, checkCount("the number of cores", total))
}

func (s Stage) validate(g Graph) error {
	for _, before := range s.After {
		if before < 0 || before >= len(g.Stages) {
			return fmt.Errorf("it comes after stage %d; give one from 0 to %d", before, len(g.Stages)-1)
		}
	}
	if len(s.Shapes) == 0 {
		return errors.New("it has no shape; give at least one")
	}
	for i, shape := range s.Shapes {
		if err := shape.validate(len(g.Pools)); err != nil {
			return fmt.Errorf("shape %d: %w", i, err)
		}
	}
	return checkAmounts("its earliest start", s.NotBefore)
}

func (s Shape) validate(pools int) error {
	for _, given := range [...]int{len(s.Widths), len(s.Delays), len(s.Startups)} {
		if given != 0 && given != pools {
			return fmt.Errorf("it has %d widths, %d delays and %d start-ups for %d pools; give none or one for each pool",
				len(s.Widths), len(s.Delays), len(s.Startups), pools)
		}
	}
	for i, kind := range s.Kinds {
		if err := s.validateKind(kind, pools); err != nil {
			return fmt.Errorf("kind %d: %w", i, err)
		}
	}
	return cmp.Or(checkAmounts("a delay", s.Delays...), checkAmounts("a start-up", s.Startups...))
}

func (s Shape) validateKind(kind ga.Kind, pools int) error {
	if len(kind.Times) != pools {
		return fmt.Errorf("it has %d times for %d pools; give one for each pool", len(kind.Times), pools)
	}
	for pool, time := range kind.Times {
		if math.IsInf(time, 1) {
			continue
		}
		if err := checkAmounts("its time", time); err != nil {
			return fmt.Errorf("pool %d: %w, or +Inf where it cannot run", pool, err)
		}
		if kind.Tasks > 0 && len(s.Widths) > 0 && s.Widths[pool] < 1 {
			return fmt.Errorf("pool %d: its width is %d; give at least 1", pool, s.Widths[pool])
		}
	}
	return checkCount("the number of tasks", kind.Tasks)
}

func checkAmounts(what string, amounts ...float64) error {
	for _, amount := range amounts {
		if !(amount >= 0 && amount <= maxAmount) {
			return fmt.Errorf("%s is %g; give one from 0 to %g", what, amount, maxAmount)
		}
	}
	return nil
}

func checkCount(what string, count int) error {
	if count < 0 || count > maxCount {
		return fmt.Errorf("%s is %d; give from 0 to %d", what, count, maxCount)
	}
	return nil
}

// sorted lists the stages, each behind those that it comes after.
func (g Graph) sorted() ([]int, error) {
	var order, path []int
	done := make([]bool, len(g.Stages))
	var visit func(stage int) error
	visit = func(stage int) error {
		if done[stage] {
			return nil
		}
		if at := slices.Index(path, stage); at >= 0 {
			return cycleError(append(path[at:], stage))
		}
		path = append(path, stage)
		for _, before := range g.Stages[stage].After {
			if err := visit(before); err != nil {
				return err
			}
		}
		path, order, done[stage] = path[:len(path)-1], append(order, stage), true
		return nil
	}
	for stage := range g.Stages {
		if err := visit(stage); err != nil {
			return nil, err
		}
	}
	return order, nil
}

func cycleError(cycle []int) error {
	names := make([]string, len(cycle))
	for i, stage := range cycle {
		names[i] = fmt.Sprint("stage ", stage)
	}
	return fmt.Errorf("the stages form a cycle: %s", strings.Join(names, " after "))
}
