package core

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// noteRefusal keeps a stage off a cluster whose manager will not run its leases, and tells the user once.
// The leases that the manager has taken go on.
func (c *Core) noteRefusal(l *lease, end wire.End) {
	s, name := l.stage, l.clusterName()
	if s.refusals[name] != "" || l.app.Outcome != "" {
		return
	}
	if s.refusals == nil {
		s.refusals = map[string]string{}
	}
	s.dropRefusalNotes()
	s.refusals[name], l.app.plan.stale = truncate(end.Detail), true
	for _, text := range s.describeRefusals() {
		l.app.note(text)
	}
}

func (l *lease) clusterName() string { return planning.ClusterName(l.site.id.Name, l.Cluster) }

// describeRefusals gives each message once, with the clusters that gave it.
func (s *stage) describeRefusals() (texts []string) {
	for left := slices.Sorted(maps.Keys(s.refusals)); len(left) > 0; {
		words := s.refusals[left[0]]
		var where, others []string
		for _, cluster := range left {
			if wire.SameWords(s.refusals[cluster], words) {
				where = append(where, cluster)
			} else {
				others = append(others, cluster)
			}
		}
		if s.Name != "" {
			where = append(where, "in stage "+s.Name)
		}
		texts, left = append(texts, fmt.Sprintf("on %s, %s", strings.Join(where, ", "), words)), others
	}
	return texts
}

// dropRefusalNotes takes a stage's refusals out of the application's notes, for a newer text that gives them.
func (s *stage) dropRefusalNotes() {
	texts := s.describeRefusals()
	s.app.Notes = slices.DeleteFunc(slices.Clone(s.app.Notes), func(note string) bool { return slices.Contains(texts, note) })
}

// forgetRefusals lets every stage try a site's clusters again.
func (c *Core) forgetRefusals(at *site) {
	for _, app := range c.active {
		if app.Grid != at.id.Grid {
			continue
		}
		for _, s := range app.stages {
			for _, offer := range at.catalogue.Offers {
				delete(s.refusals, planning.ClusterName(at.id.Name, offer.Cluster))
			}
		}
	}
}
