package oar

import (
	"fmt"

	"github.com/gridbroker/gridbroker/units"
)

// Selector names a rule for where a job runs.
type Selector string

// FirstFit takes the first nodes that have room, in the order of [Options.Nodes].
const FirstFit Selector = "first-fit"

// selectNodes picks a job's shares, given what each node has free for all its
// walltime. It gives nil only if there is no room: the policies rely on that.
type selectNodes func(want Shape, free []units.Resources) shares

func (s Selector) rule() (selectNodes, error) {
	switch s {
	case FirstFit, "":
		return firstFit, nil
	}
	return nil, fmt.Errorf("unknown node selector %q: use %s", s, FirstFit)
}

func firstFit(want Shape, free []units.Resources) shares {
	var chosen shares
	for node, room := range free {
		taken := want.PerNode
		if want.Cores > 0 {
			taken.Cores = min(room.Cores, want.Cores)
		}
		if taken.Cores < 1 || !room.Holds(taken) {
			continue
		}
		if chosen = append(chosen, share{node, taken}); len(chosen) == want.Nodes || taken.Cores == want.Cores {
			return chosen
		}
		want.Cores = max(want.Cores-taken.Cores, 0)
	}
	return nil
}
