package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// Survey gives a cluster for each partition, the default first. One that shares nodes
// with an earlier one is not proposed, as those nodes would be counted twice.
func Survey(ctx context.Context) (found []batch.Finding, _ error) {
	d := &Driver{}
	partitions, nodes, err := d.readSite(ctx)
	if err != nil {
		return nil, err
	}
	groups, _ := batch.Run(ctx, "id", "-Gn") // Without them, no partition that lists some is proposed.
	slices.SortStableFunc(partitions, func(a, b record) int { return strings.Compare(b["Default"], a["Default"]) })
	usedBy := map[string]string{}
	for _, partition := range partitions {
		name := partition["PartitionName"]
		cluster := sites.Cluster{Name: batch.NameAfter(name), Queue: name}
		kinds, err := d.survey(cluster, partitions, nodes)
		if err != nil {
			kinds = []agent.Capacity{{}}
		}
		finding := batch.Find(cluster, kinds[0], cmp.Or(err, checkOpenToAll(partition, strings.Fields(groups))), kinds[1:]...)
		var offered []market.Node
		for _, kind := range kinds {
			offered = append(offered, kind.Nodes...)
		}
		for _, n := range offered {
			if other := usedBy[n.Name]; other != "" {
				finding.Doubt = cmp.Or(finding.Doubt, "it shares nodes with "+other)
			}
		}
		for i := 0; finding.Doubt == "" && i < len(offered); i++ {
			usedBy[offered[i].Name] = name
		}
		found = append(found, finding)
	}
	return found, nil
}

// survey describes each kind of a cluster's nodes.
func (d *Driver) survey(cluster sites.Cluster, partitions []record, all []*node) ([]agent.Capacity, error) {
	partition, err := openPartition(partitions, cluster.Queue)
	if err != nil {
		return nil, err
	}
	p, err := poolOf(cluster, request{}, partition, all)
	if err != nil {
		return nil, err
	}
	nodes, err := p.forSale()
	if err != nil {
		return nil, err
	}
	parts, err := batch.Split(sites.Site{}, cluster, nodes)
	if err != nil {
		return nil, err
	}
	return batch.DescribeParts(parts, func(part batch.Part) (agent.Capacity, error) {
		q, err := d.offer(p, part)
		return q.Capacity, err
	})
}

func checkOpenToAll(partition record, groups []string) error {
	allowed := strings.Split(cmp.Or(partition["AllowGroups"], "ALL"), ",")
	switch accounts := cmp.Or(partition["AllowAccounts"], "ALL"); {
	case !slices.ContainsFunc(allowed, func(group string) bool { return group == "ALL" || slices.Contains(groups, group) }):
		return fmt.Errorf("it is for the groups %s", partition["AllowGroups"])
	case partition["Default"] == "YES":
	case accounts != "ALL":
		return fmt.Errorf("it is for the accounts %s; name yours in submit_args", accounts)
	case partition["Hidden"] == "YES", partition["RootOnly"] == "YES":
		return errors.New("it is hidden, or for root alone")
	}
	return nil
}
