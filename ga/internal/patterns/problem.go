package patterns

// A Problem is tasks to place at the least cost.
type Problem struct {
	Tasks  []int // by kind
	Groups []Group
}

// A Group is slots that are all alike.
type Group struct {
	Slots int
	Times []float64 // by kind; +Inf where it cannot run
	Start float64   // of a slot's first task
	Price float64   // of a unit of time
	Fee   float64   // for each slot that is used
}

// A Lane is slots of one group that get the same pattern.
type Lane struct {
	Group, Slots int
	Counts       []int // by kind, on each slot; nil if there are none
}

// busy is how long a slot works on a pattern.
func (g *Group) busy(counts []int) (time float64) {
	for kind, count := range counts {
		if count > 0 {
			time += float64(count) * g.Times[kind]
		}
	}
	return time
}

// cost is what a slot costs with a pattern.
func (g *Group) cost(counts []int) float64 {
	if counts == nil {
		return 0
	}
	return g.Fee + g.Price*g.busy(counts)
}

// dearest is the most that one task can add to the cost of a plan that ends by the horizon.
func (p Problem) dearest(horizon float64) (cost float64) {
	for _, g := range p.Groups {
		for _, time := range g.Times {
			if g.Start+time <= horizon {
				cost = max(cost, g.Fee+g.Price*time)
			}
		}
	}
	return cost
}

// An Allowance limits the work on a problem. It counts steps of about 35 ns, and reads no clock.
type Allowance struct {
	Steps int
	Stop  func() bool
}

// spent reports whether the work must end.
func (a *Allowance) spent() bool { return a.Steps <= 0 || a.Stop() }

// fitting is how many tasks of one length fit in the room, up to most.
func fitting(time, room float64, most int) int {
	switch {
	case time > room:
		return 0
	case float64(most)*time <= room:
		return most
	}
	return min(most, int(room/time))
}
