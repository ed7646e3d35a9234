package core

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// noteRefusal keeps a group off a cluster whose manager will not run its leases, and tells the user once.
// The leases that the manager has taken go on.
func (c *Core) noteRefusal(l *lease, end wire.End) {
	g, name := l.boughtFor(), l.clusterName()
	if g.refusals[name] != "" || l.app.Outcome != "" {
		return
	}
	if g.refusals == nil {
		g.refusals = map[string]string{}
	}
	g.dropRefusalNotes()
	g.refusals[name], l.app.plan.stale = truncate(end.Detail), true
	for _, text := range g.describeRefusals() {
		l.app.note(text)
	}
}

func (g *group) refused() bool { return len(g.refusals) > 0 }

func (l *lease) clusterName() string { return planning.ClusterName(l.site.id.Name, l.Cluster) }

// describeRefusals gives each message once, with the clusters that gave it.
func (g *group) describeRefusals() (texts []string) {
	for left := slices.Sorted(maps.Keys(g.refusals)); len(left) > 0; {
		words := g.refusals[left[0]]
		var where, others []string
		for _, cluster := range left {
			if wire.SameWords(g.refusals[cluster], words) {
				where = append(where, cluster)
			} else {
				others = append(others, cluster)
			}
		}
		if g.stage.Name != "" {
			where = append(where, "in stage "+g.stage.Name)
		}
		if tasks := g.describe(); tasks != "" {
			where = append(where, "for "+tasks)
		}
		texts, left = append(texts, fmt.Sprintf("on %s, %s", strings.Join(where, ", "), words)), others
	}
	return texts
}

// dropRefusalNotes takes a group's refusals out of the application's notes, for a newer text that gives them.
func (g *group) dropRefusalNotes() {
	texts := g.describeRefusals()
	g.stage.app.Notes = slices.DeleteFunc(slices.Clone(g.stage.app.Notes), func(note string) bool { return slices.Contains(texts, note) })
}

// forgetRefusals lets every stage try a site's clusters again.
func (c *Core) forgetRefusals(at *site) {
	for _, app := range c.active {
		if app.Grid != at.id.Grid {
			continue
		}
		for _, s := range app.stages {
			for _, g := range s.groups {
				for _, offer := range at.catalogue.Offers {
					delete(g.refusals, planning.ClusterName(at.id.Name, offer.Cluster))
				}
			}
		}
	}
}
