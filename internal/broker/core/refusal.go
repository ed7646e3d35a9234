package core

import (
	"fmt"
	"maps"
	"slices"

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
	s.refusals[name], l.app.plan.stale = truncate(end.Detail), true
	l.app.note(s.describeRefusal(name))
}

func (l *lease) clusterName() string { return planning.ClusterName(l.site.id.Name, l.Cluster) }

func (s *stage) describeRefusal(cluster string) string {
	if s.Name != "" {
		return fmt.Sprintf("on %s, in stage %s, %s", cluster, s.Name, s.refusals[cluster])
	}
	return fmt.Sprintf("on %s, %s", cluster, s.refusals[cluster])
}

// takeRefusals moves a stage's refusals out of the application's notes, for a message that gives them instead.
func (s *stage) takeRefusals() (texts []string) {
	for _, cluster := range slices.Sorted(maps.Keys(s.refusals)) {
		texts = append(texts, s.describeRefusal(cluster))
	}
	s.app.Notes = slices.DeleteFunc(slices.Clone(s.app.Notes), func(note string) bool { return slices.Contains(texts, note) })
	return texts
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
