package oar

import (
	"fmt"

	"github.com/gridbroker/gridbroker/units"
)

// Selector names a rule for where a job runs.
type Selector string

// FirstFit takes the first nodes that have room, in the order of [Options.Nodes].
const FirstFit Selector = "first-fit"

// selectNodes picks a job's nodes, given what each has free for all its walltime.
type selectNodes func(job Job, free []units.Resources) (nodes []int, fits bool)

func (s Selector) rule() (selectNodes, error) {
	switch s {
	case FirstFit, "":
		return firstFit, nil
	}
	return nil, fmt.Errorf("unknown node selector %q: use %s", s, FirstFit)
}

func firstFit(job Job, free []units.Resources) ([]int, bool) {
	var nodes []int
	for node, room := range free {
		if !room.Holds(job.PerNode) {
			continue
		}
		if nodes = append(nodes, node); len(nodes) == job.Nodes {
			return nodes, true
		}
	}
	return nil, false
}
