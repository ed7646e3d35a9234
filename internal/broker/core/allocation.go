package core

import (
	"slices"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/units"
)

// boundByAllocations reports whether a larger budget would buy an application nothing more: at each site that
// it can use, the allocation ends before its own money does.
func boundByAllocations(s planning.Snapshot) bool {
	var left units.Credits
	bound := false
	for i, site := range s.Sites {
		sells := func(stage planning.StageSnapshot) bool { return planning.LeastRate(stage, s.Sites[i:i+1], s.Class) > 0 }
		if !slices.ContainsFunc(s.Stages, sells) {
			continue
		}
		if site.Allocation == nil || site.Budget != nil && site.Budget.Left < site.Allocation.Left {
			return false
		}
		left, bound = left+site.Allocation.Left, true
	}
	return bound && left <= s.Free
}
