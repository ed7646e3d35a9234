package slurm

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// overhead covers the start and the end of a worker, and Slurm's rounding to seconds.
	overhead = 4 * time.Second
	// prologTime is allowed for a site's prolog, which is billed too, until jobs have shown how long it takes.
	prologTime = 15 * time.Second
)

// billingSettings is what slurm.conf says of what a job gets, and is billed for.
type billingSettings struct {
	// linear says that every job gets whole nodes.
	linear bool
	// selection and priorityFlags are the words of SelectTypeParameters and PriorityFlags.
	selection, priorityFlags []string
	hasProlog                bool
}

func readBillingSettings(config record) billingSettings {
	isSet := func(key string) bool { return config[key] != "" && config[key] != "(null)" }
	return billingSettings{
		linear: strings.HasSuffix(config["SelectType"], "linear"), selection: words(config["SelectTypeParameters"]), priorityFlags: words(config["PriorityFlags"]),
		// Slurm 24.11 numbers its prologs.
		hasProlog: slices.ContainsFunc([]string{"Prolog", "Prolog[0]", "PrologSlurmctld", "PrologSlurmctld[0]"}, isSet),
	}
}

// allots reports whether a partition gives out CPUs by a unit: CPU, CORE or SOCKET.
func (s billingSettings) allots(partition record, unit string) bool {
	selection := s.selection
	if own := partition["SelectTypeParameters"]; own != "" && own != "NONE" {
		selection = words(own)
	}
	return slices.Contains(selection, "CR_"+unit) || slices.Contains(selection, "CR_"+unit+"_MEMORY")
}

// givesWholeNodes reports whether every job of a request gets all of its nodes. With --exclusive=user or =mcs it gets only what it asks for.
func (s billingSettings) givesWholeNodes(partition record, r request) bool {
	sharing, exclusive := r.value("exclusive")
	return s.linear || exclusive && (sharing == "" || strings.EqualFold(sharing, "topo")) || partition["OverSubscribe"] == "EXCLUSIVE" ||
		partition["Exclusive"] == "NODE" || partition["Exclusive"] == "TOPO" || partition["ExclusiveTopo"] == "YES"
}

// describeBilling says what a queue's jobs get of its nodes, and how Slurm bills that.
func (d *Driver) describeBilling(q *queue, partition record, nodes []*node) {
	s := d.settings.billing
	q.WholeNodes, q.Overhead, q.billedCPUsPerCore = q.givesWholeNodes, overhead, nodes[0].cpusPerCore
	if s.hasProlog {
		q.Overhead += prologTime
	}
	switch {
	case q.givesWholeNodes && q.nodeCores > q.NodeSize.Cores:
		q.CoreStep = q.nodeCores
	case q.givesWholeNodes:
	case s.allots(partition, "SOCKET"):
		q.CoreStep = nodes[0].coresPerSocket
	case s.allots(partition, "CPU"):
		q.billedCPUsPerCore = 1
	}
	q.Weights = new(s.weights(readWeights(partition["TRESBillingWeights"]), *q))
	q.Weights.Factor = d.accounting.usageFactor(d.accounting.qosOf(q.partition, q.request))
	if q.Weights.GiB > 0 {
		q.Weights.MemoryPerCore, q.Weights.MemoryPerNode = d.defaultMemory(*q)
	}
}

// defaultMemory gives what a job that needs no memory holds all the same.
func (d *Driver) defaultMemory(q queue) (perCore, perNode units.Bytes) {
	if share := q.memoryShare(); share > 0 && d.settings.allotsMemory && d.memoryForm[q.partition] != byDefault {
		return share, 0
	}
	if q.memory.defaultPerNode > 0 {
		return 0, q.memory.defaultPerNode
	}
	if perCPU := cmp.Or(q.memory.defaultPerCPU, q.memory.mostPerCPU); perCPU > 0 {
		return perCPU * units.Bytes(q.cpusPerCore), 0
	}
	return 0, q.NodeSize.Memory
}

// tresWeights has the weight of each resource, by a name in lower case such as "gres/gpu:a100". That of "mem" is for a MiB.
type tresWeights map[string]float64

// readWeights reads a list such as "CPU=1.0,Mem=0.25G". Without one, Slurm bills CPUs.
func readWeights(list string) tresWeights {
	weights := tresWeights{}
	for item := range strings.SplitSeq(strings.ToLower(strings.Trim(list, `"`)), ",") {
		name, amount, _ := strings.Cut(item, "=")
		number := strings.TrimRight(amount, "kmgtp")
		weight, err := strconv.ParseFloat(number, 64)
		if err != nil || !(weight >= 0 && weight <= market.MaxBilled) {
			continue
		}
		// A suffix says how much of the resource the weight is for.
		if suffix := amount[len(number):]; suffix != "" {
			power := strings.IndexByte("kmgtp", suffix[0]) + 1
			if name == "mem" {
				power -= 2
			}
			weight /= math.Pow(1024, float64(power))
		}
		weights[name] = weight
	}
	if len(weights) == 0 {
		weights["cpu"] = 1
	}
	return weights
}

// ofGres gives the weights that one of a resource counts under: with its type, and without.
func (w tresWeights) ofGres(name string, model market.GPUType) (plain, typed float64) {
	return w[strings.ToLower("gres/"+name)], w[strings.ToLower("gres/"+name+":"+string(model))]
}

func (s billingSettings) weights(tres tresWeights, q queue) market.Weights {
	w := market.Weights{Core: tres["cpu"] * float64(q.billedCPUsPerCore), GiB: tres["mem"] * 1024, Node: tres["node"]}
	w.GPUsOnTop = slices.Contains(s.priorityFlags, "MAX_TRES_GRES")
	w.Largest = w.GPUsOnTop || slices.Contains(s.priorityFlags, "MAX_TRES")
	combine := func(a, b float64) float64 {
		if w.Largest && !w.GPUsOnTop {
			return max(a, b)
		}
		return a + b
	}
	if q.NodeSize.GPUs > 0 {
		w.GPU = combine(tres.ofGres("gpu", q.GPUType))
	}
	// What submit_args add is the same on every node, or for every job.
	for _, g := range readGres(strings.Join(q.request.gres, ",")) {
		w.Node = combine(w.Node, combine(tres.ofGres(g.name, g.model))*float64(g.count))
	}
	licenses, _ := q.request.value("licenses")
	for _, license := range readGres(licenses) {
		w.Job += tres["license/"+strings.ToLower(license.name)] * float64(license.count)
	}
	for _, weight := range []*float64{&w.Core, &w.GiB, &w.GPU, &w.Node, &w.Job} {
		*weight = min(*weight, market.MaxBilled)
	}
	return w
}
