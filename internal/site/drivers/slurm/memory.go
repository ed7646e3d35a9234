package slurm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// memoryForm is a way to ask for memory. A site's submit filter may forbid some, and no command tells which.
type memoryForm string

const (
	perNode memoryForm = "--mem"
	perCPU  memoryForm = "--mem-per-cpu"
	// byDefault leaves it to the site.
	byDefault memoryForm = "no option"
)

// memoryRules is what slurm.conf or a partition says of a job's memory. Zero is not set.
type memoryRules struct {
	defaultPerCPU, defaultPerNode, mostPerCPU, mostPerNode units.Bytes
}

func readMemoryRules(r record) memoryRules {
	return memoryRules{mebibytes(r["DefMemPerCPU"]), mebibytes(r["DefMemPerNode"]), mebibytes(r["MaxMemPerCPU"]), mebibytes(r["MaxMemPerNode"])}
}

// over gives a partition's rules, with the cluster's default or maximum where it has none.
func (m memoryRules) over(cluster memoryRules) memoryRules {
	if m.defaultPerCPU+m.defaultPerNode == 0 {
		m.defaultPerCPU, m.defaultPerNode = cluster.defaultPerCPU, cluster.defaultPerNode
	}
	if m.mostPerCPU+m.mostPerNode == 0 {
		m.mostPerCPU, m.mostPerNode = cluster.mostPerCPU, cluster.mostPerNode
	}
	return m
}

// limits gives the most memory that a job can have for each CPU and on each node. Zero is no limit.
func (m memoryRules) limits(form memoryForm) (ofCPU, ofNode units.Bytes) {
	if form == byDefault {
		return batch.Least(m.mostPerCPU, m.defaultPerCPU), batch.Least(m.mostPerNode, m.defaultPerNode)
	}
	return m.mostPerCPU, m.mostPerNode
}

// memoryForms lists the forms to try for a job, the likeliest first.
func (d *Driver) memoryForms(q queue, job agent.Job) []memoryForm {
	if !d.settings.allotsMemory || q.memoryFor(job) == 0 {
		return []memoryForm{byDefault}
	}
	forms := []memoryForm{perNode, perCPU, byDefault}
	// Under a maximum per CPU, Slurm may answer --mem with more CPUs than were paid for.
	if q.memory.mostPerCPU > 0 {
		forms = []memoryForm{perCPU, perNode, byDefault}
	}
	first := cmp.Or(d.memoryForm[q.partition], forms[0])
	return append([]memoryForm{first}, slices.DeleteFunc(forms, func(f memoryForm) bool { return f == first })...)
}

var (
	// ofFilter is a complaint that another form may answer: one about memory, or from a filter that need not say why.
	ofFilter = lazy.Regexp(`(?i)\bmem|cli_filter|job_submit|Unspecified error`)
	// ofShortage is Slurm's own complaint about the amount, which is no smaller in another form.
	ofShortage = lazy.Regexp(`(?i)Job violates accounting|Requested node configuration is not available`)
)

// mayForbidForm reports whether a failed sbatch may have failed for the form in which it asked for memory.
func mayForbidForm(failure batch.Failure) bool {
	said := failure.Stdout + failure.Stderr
	return failure.Status > 0 && !jobIDPattern().MatchString(failure.Stdout) && ofFilter().MatchString(said) && !ofShortage().MatchString(said)
}

// memoryFor gives the memory to ask of each node, or zero for the site's default.
func (q queue) memoryFor(job agent.Job) units.Bytes {
	switch {
	case job.Exclusive && job.IdleCores == 0:
		return max(job.Resources.Memory, q.NodeSize.Memory)
	case job.Resources.Memory > 0:
		return job.Resources.Memory
	}
	return q.memoryShare() * units.Bytes(job.Resources.Cores)
}

// memoryShare is what to ask for each core of a job that needs no memory, or zero for the site's default.
// Where there is no default per CPU, a job that asks for none would hold all of it.
func (q queue) memoryShare() units.Bytes {
	if q.memory.defaultPerCPU+q.memory.mostPerCPU > 0 {
		return 0
	}
	return q.NodeSize.Memory / units.MiB / units.Bytes(q.NodeSize.Cores) * units.MiB
}

// memoryOptions asks for a job's memory in one form.
func (q queue) memoryOptions(job agent.Job, form memoryForm) ([]string, error) {
	memory, cpus := q.memoryFor(job), units.Bytes(job.Resources.Cores*q.cpusPerCore)
	if job.Exclusive || q.givesWholeNodes {
		cpus = units.Bytes(q.nodeCores * q.cpusPerCore)
	}
	switch form {
	case perNode:
		return []string{fmt.Sprint(form, "=", batch.RoundUp(memory, units.MiB), "M")}, nil
	case perCPU:
		// Rounding up must not ask for more than a node has.
		each := batch.Least(batch.RoundUp(memory, cpus*units.MiB), int64(q.NodeSize.Memory/cpus/units.MiB))
		return []string{fmt.Sprint(form, "=", each, "M")}, nil
	}
	ofCPU, ofNode := q.memory.limits(byDefault)
	if given := batch.Least(ofCPU*cpus, ofNode); given > 0 && given < job.Resources.Memory {
		return nil, fmt.Errorf("it needs %v of memory, and the site takes no option for that and gives it %v", job.Resources.Memory, given)
	}
	return nil, nil
}
