package sites

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/yamlfile"
	"github.com/gridbroker/gridbroker/units"
)

// LoadGrid reads a grid file and fills in its defaults. The grid passes Check.
func LoadGrid(path string) (Grid, error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		return Grid{}, err
	}
	var grid Grid
	err = root.Decode(yamlfile.Keys{
		Readers:  map[string]yamlfile.Reader{"sites": namedList(&grid.Sites, readSite)},
		Required: []string{"sites"},
	})
	if err == nil {
		err = root.Find("sites").Wrap(grid.Check())
	}
	if err != nil {
		return Grid{}, err
	}
	return grid, nil
}

// namedList gives the Reader of a list whose items each have a name of their own.
func namedList[T any](list *[]T, read func(*yamlfile.Node, names) (T, error)) yamlfile.Reader {
	return func(n *yamlfile.Node) error {
		if !n.IsList() || len(n.Items()) == 0 {
			return n.Errorf(`expected a list of at least one; start each item with "- name:"`)
		}
		taken := names{}
		for _, node := range n.Items() {
			item, err := read(node, taken)
			if err != nil {
				return err
			}
			*list = append(*list, item)
		}
		return nil
	}
}

func readSite(n *yamlfile.Node, taken names) (Site, error) {
	site := Site{Manager: Builtin}
	err := n.Decode(yamlfile.Keys{
		Readers: map[string]yamlfile.Reader{
			"name":      yamlfile.Into(&site.Name, taken.parse),
			"manager":   yamlfile.Into(&site.Manager, parseManager),
			"policy":    only("easy", "fcfs", "conservative", "mpfs", "gang"),
			"selection": only("first-fit", "less-consume"),
			"limits":    site.Limits.read,
			"clusters":  namedList(&site.Clusters, readCluster),
		},
		Required: []string{"name", "clusters"},
		NotBuilt: []string{"allow", "owner", "setup", "data", "spool", "submit_args", "ssh", "ssh_args"},
	})
	return site, err
}

func (l *Limits) read(n *yamlfile.Node) error {
	return n.Decode(yamlfile.Keys{Readers: map[string]yamlfile.Reader{
		"cores":         yamlfile.Into(&l.Cores, yamlfile.Between(1, maxLimit)),
		"walltime":      yamlfile.Into(&l.Walltime, parseWalltime),
		"queued_leases": yamlfile.Into(&l.QueuedLeases, yamlfile.Between(1, maxLimit)),
	}})
}

func readCluster(n *yamlfile.Node, taken names) (Cluster, error) {
	cluster := Cluster{Nodes: 1, Speed: 1, Price: units.Credit}
	err := n.Decode(yamlfile.Keys{
		Readers: map[string]yamlfile.Reader{
			"name":           yamlfile.Into(&cluster.Name, taken.parse),
			"nodes":          yamlfile.Into(&cluster.Nodes, yamlfile.Between(1, maxNodes)),
			"cores_per_node": yamlfile.Into(&cluster.CoresPerNode, yamlfile.Between(1, maxCoresPerNode)),
			"memory":         yamlfile.Into(&cluster.Memory, parseMemory),
			"speed":          yamlfile.Into(&cluster.Speed, parseSpeed),
			"price":          cluster.readPrice,
		},
		Required: []string{"name", "cores_per_node"},
		NotBuilt: []string{"mem_bandwidth", "topology", "labels", "gpus_per_node", "gpu_price", "whole_nodes",
			"queue", "partition", "properties", "submit_args"},
	})
	return cluster, err
}

func (c *Cluster) readPrice(n *yamlfile.Node) error {
	if n.IsMap() || n.IsList() {
		return n.Errorf("tariffs are not built yet; give one number, in credits per core-hour")
	}
	return yamlfile.Into(&c.Price, parsePrice)(n)
}

// only gives the Reader of a key that has one value so far.
func only(built string, notBuilt ...string) yamlfile.Reader {
	return yamlfile.Into(new(string), func(text string) (string, error) { return text, checkChoice(strings.ToLower(text), built, notBuilt...) })
}

func (n names) parse(text string) (string, error) { return text, n.claim(text) }

func parseManager(text string) (Manager, error) {
	manager := Manager(strings.ToLower(text))
	return manager, checkManager(manager)
}

func parsePrice(text string) (units.Credits, error) {
	price, err := units.ParseCredits(text)
	return price, cmp.Or(err, checkPrice(price))
}

func parseSpeed(text string) (float64, error) {
	speed, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a number; write it like 1 or 1.5, with a decimal point", text)
	}
	return speed, checkSpeed(speed)
}

func parseMemory(text string) (units.Bytes, error) {
	memory, err := units.ParseBytes(text)
	return memory, cmp.Or(err, refuseZero(memory, text))
}

func parseWalltime(text string) (units.Seconds, error) {
	walltime, err := units.ParseDuration(text)
	return units.Seconds(walltime), cmp.Or(err, refuseZero(walltime, text))
}

// refuseZero keeps a typed zero from meaning what a Grid takes it for: left out.
func refuseZero[T ~int64](amount T, text string) error {
	if amount == 0 {
		return fmt.Errorf("%q would let nothing run; give more, or remove the line", text)
	}
	return nil
}
