package grid5000

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// Testbed is a grid of built-in sites with the hardware of the real ones.
type Testbed struct {
	// Grid passes Check.
	Grid sites.Grid
	// Notes says where the grid departs from the repository.
	Notes []string
}

// Import reads a checkout of the repository, its folder data/grid5000, or one site of that.
func Import(root string) (Testbed, error) {
	folders, err := siteFolders(root)
	if err != nil {
		return Testbed{}, err
	}
	var t Testbed
	for _, folder := range folders {
		if err := t.addSite(folder); err != nil {
			return Testbed{}, err
		}
	}
	if len(t.Grid.Sites) == 0 {
		return Testbed{}, fmt.Errorf("%s describes no node that is in service; they are read from sites/SITE/clusters/CLUSTER/nodes/*.json under data/grid5000", root)
	}
	if err := t.Grid.Check(); err != nil {
		return Testbed{}, fmt.Errorf("%s: %w", root, err)
	}
	return t, nil
}

func (t *Testbed) addSite(folder string) error {
	switches, err := readAll[equipment](filepath.Join(folder, "network_equipments"))
	if err != nil {
		return err
	}
	clusters, err := list(filepath.Join(folder, "clusters"), isFolder)
	if err != nil {
		return err
	}
	site := siteImport{Site: sites.Site{Name: filepath.Base(folder), Manager: sites.Builtin}, net: newNetwork(switches)}
	for _, cluster := range clusters {
		nodes, err := readAll[node](filepath.Join(cluster, "nodes"))
		if err != nil {
			return err
		}
		site.add(filepath.Base(cluster), nodes)
	}
	t.Notes = append(t.Notes, site.notes...)
	if len(site.Clusters) > 0 {
		t.Grid.Sites = append(t.Grid.Sites, site.Site)
	}
	return nil
}

// siteImport is a site that is being filled.
type siteImport struct {
	sites.Site
	net   network
	notes []string
}

func (s *siteImport) notef(cluster, format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf("%s/%s: ", s.Name, cluster)+fmt.Sprintf(format, args...))
}

// add makes a cluster for each kind of node. The commonest keeps the name.
func (s *siteImport) add(name string, nodes []node) {
	slices.SortFunc(nodes, byNumber)
	groups := groupAlike(s.usable(name, nodes))
	if len(groups) == 0 {
		s.notef(name, "left out, as it has no node in service")
	}
	for i, group := range groups {
		part := name
		if i > 0 {
			part = fmt.Sprintf("%s.%d", name, i+1)
			s.notef(name, "other cores, memory or clock, so now the cluster %s: %s", part, namesOf(group))
		}
		s.Clusters = append(s.Clusters, s.clusterOf(part, group))
	}
}

func (s *siteImport) usable(cluster string, nodes []node) []node {
	byReason := map[string][]node{}
	for _, n := range nodes {
		byReason[n.unusable()] = append(byReason[n.unusable()], n)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		if reason != "" {
			s.notef(cluster, "%s, so left out: %s", reason, namesOf(byReason[reason]))
		}
	}
	return byReason[""]
}

// groupAlike gives the largest group first.
func groupAlike(nodes []node) (groups [][]node) {
	for _, n := range nodes {
		i := slices.IndexFunc(groups, func(group []node) bool { return group[0].hardware() == n.hardware() })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], n)
	}
	slices.SortStableFunc(groups, func(a, b []node) int { return len(b) - len(a) })
	return groups
}

func (s *siteImport) clusterOf(name string, nodes []node) sites.Cluster {
	has, disks := nodes[0].hardware(), make([]units.Bytes, len(nodes))
	for i, n := range nodes {
		disks[i] = n.scratch()
	}
	cluster := sites.Cluster{
		Name: name, Nodes: len(nodes), CoresPerNode: has.cores, Memory: has.memory, Disk: slices.Min(disks), Speed: has.speed, Price: units.Credit,
	}
	if slices.Max(disks) > cluster.Disk {
		s.notef(name, "its disks differ, so all count as the smallest, %s", cluster.Disk)
	}
	var err error
	cluster.Topology, err = s.net.topologyOf(nodes, cluster.NodeNames())
	switch {
	case err != nil:
		s.notef(name, "no topology, as %v", err)
	case slices.ContainsFunc(nodes, node.hasFasterNetwork):
		s.notef(name, "its fastest network names no switch, so the topology is that of a slower one")
	}
	return cluster
}

func namesOf(nodes []node) string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.UID
	}
	return strings.Join(names, ", ")
}
