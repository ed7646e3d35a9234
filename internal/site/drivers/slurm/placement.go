package slurm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// pool is the nodes to which Slurm could send a cluster's jobs, by their partition and constraint alone.
type pool struct {
	partition record
	nodes     []*node
	request   request
	// reserved has the nodes of the reservation that the request names, if it names one.
	reserved []string
}

func poolOf(cluster sites.Cluster, r request, partition record, all []*node) (pool, error) {
	p := pool{partition: partition, request: r}
	known := map[string]bool{}
	for _, n := range all {
		known[n.Name] = true
		met, _ := satisfies(n.features, cluster.Properties) // New has checked the syntax.
		if met && slices.Contains(n.partitions, partition["PartitionName"]) {
			p.nodes = append(p.nodes, n)
		}
	}
	for _, name := range slices.Concat(r.allowed, r.excluded) {
		if !known[name] {
			return p, fmt.Errorf("submit_args names the node %.64q, which Slurm does not have", name)
		}
	}
	if len(p.nodes) == 0 {
		return p, fmt.Errorf("no node of the partition %s matches the properties %q", partition["PartitionName"], cluster.Properties)
	}
	return p, nil
}

// readReservation finds the nodes of the request's reservations.
func (p *pool) readReservation(ctx context.Context) error {
	names, _ := p.request.value("reservation")
	if names == "" {
		return nil
	}
	reservations, err := show(ctx, "reservation", "ReservationName")
	if err != nil {
		return err
	}
	var known []string
	for _, r := range reservations {
		known = append(known, r["ReservationName"])
		if !slices.Contains(strings.Split(names, ","), r["ReservationName"]) {
			continue
		}
		nodes, err := hosts(r["Nodes"])
		if err != nil {
			return err
		}
		// With these flags its jobs may run on other nodes too.
		if strings.Contains(r["Flags"], "FLEX") || strings.Contains(r["Flags"], "ANY_NODES") {
			for _, n := range p.nodes {
				if n.state == inService {
					nodes = append(nodes, n.Name)
				}
			}
		}
		p.reserved = append(p.reserved, nodes...)
	}
	if p.reserved == nil {
		return fmt.Errorf("%w: there is no reservation %.64q with nodes; Slurm has %q", batch.ErrClosed, names, known)
	}
	return nil
}

// forSale gives the nodes that the request leaves. One with several types of GPU is there once for each.
func (p pool) forSale() (nodes []batch.Node, _ error) {
	allowed, excluded, reserved := setOf(p.request.allowed), setOf(p.request.excluded), setOf(p.reserved)
	needed := readGres(strings.Join(p.request.gres, ","))
	for _, n := range p.nodes {
		lacks := func(g gres) bool { return n.gres.named(g.name).total() == 0 }
		if excluded[n.Name] || len(allowed) > 0 && !allowed[n.Name] || len(reserved) > 0 && !reserved[n.Name] || slices.ContainsFunc(needed, lacks) {
			continue
		}
		for _, sold := range n.byGPUType() {
			sold.Down = n.state == outOfService || n.state == inReservation && !reserved[n.Name]
			nodes = append(nodes, sold)
		}
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("its submit_args leave none of the nodes of the partition %s", p.partition["PartitionName"])
	}
	return nodes, nil
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// placement keeps jobs to the nodes of one part. Slurm has no option for "some of these nodes"
// that all versions know, and features need not tell nodes apart, so it names those to avoid.
type placement struct {
	avoided []string
	// required is the user's list of nodes, if all are in the part.
	required []string
}

// place gives the nodes of a part, and their placement.
func (p pool) place(part batch.Part) (own []*node, at placement) {
	inPart := map[string]bool{}
	for _, n := range part.Nodes {
		inPart[n.Name] = true
	}
	at.avoided = slices.Clone(p.request.excluded)
	excluded := setOf(at.avoided)
	for _, n := range p.nodes {
		if inPart[n.Name] {
			own = append(own, n)
		} else if !excluded[n.Name] {
			at.avoided = append(at.avoided, n.Name)
		}
	}
	if len(own) == len(p.request.allowed) {
		at.required = p.request.allowed
	}
	return own, at
}

func (at placement) options(job agent.Job) (options []string) {
	if len(at.avoided) > 0 {
		options = append(options, "--exclude="+hostlist(at.avoided))
	}
	// Before Slurm 23.02 a job must take all the nodes of this list.
	if len(at.required) == max(job.Nodes, 1) {
		options = append(options, "--nodelist="+hostlist(at.required))
	}
	return options
}

var numberedHost = lazy.Regexp(`^(.*?)([0-9]{1,9})$`)

// hostlist writes names so that thousands fit in one argument: each run of three or more becomes a range.
func hostlist(names []string) string {
	var items []string
	for len(names) > 0 {
		item, run := names[0], 1
		if first := numberedHost().FindStringSubmatch(item); first != nil {
			number := func(i int) string { return fmt.Sprintf("%0*d", len(first[2]), count(first[2])+i) }
			length := 1
			for length < len(names) && names[length] == first[1]+number(length) {
				length++
			}
			if length >= 3 {
				item, run = fmt.Sprintf("%s[%s-%s]", first[1], first[2], number(length-1)), length
			}
		}
		items, names = append(items, item), names[run:]
	}
	return strings.Join(items, ",")
}
