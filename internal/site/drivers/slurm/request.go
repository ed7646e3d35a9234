package slurm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const askForGPUs = "applications ask for GPUs with gpus and gpu_type under resources, and a cluster's gpu_type sells only that type"

// reserved lists the options with which the driver would lose track of its jobs, or sell what it does not get, and what to do instead.
var reserved = []struct{ names, why string }{
	{"partition", "give it as the cluster's queue"},
	{"constraint", "give it as the cluster's properties"},
	{"gpus gpus-per-node gpus-per-task gpus-per-socket cpus-per-gpu ntasks-per-gpu ntasks-per-tres tres-per-task", askForGPUs},
	{"clusters cluster", "set SLURM_CLUSTERS for the agent, run an agent on that cluster, or point SLURM_CONF at it"},
	{"array wait wrap test-only requeue quiet help usage version external", "a lease is one plain job"},
	{"mem mem-per-cpu mem-per-gpu", "applications ask for memory under resources, and the driver finds the form that the site takes"},
	{"overcommit oversubscribe", "a lease pays for cores of its own"},
	{"nodefile", "list the nodes with --nodelist"},
	{"job-name time time-min nodes ntasks ntasks-per-node tasks-per-node cpus-per-task tmp chdir output error open-mode export export-file", "it is set for each lease"},
}

// request is what the user asks of every job of a cluster. Options that the driver
// sets too are kept apart, to be merged with its own: sbatch would heed only the last.
type request struct {
	// passed go to sbatch as they are.
	passed []argument
	// allowed is nil, or has the only nodes to use. excluded has those to avoid.
	allowed, excluded []string
	// gres is what each node must give besides GPUs, such as "lscratch:10".
	gres []string
}

// readRequest reads submit_args. It refuses what it cannot honour.
func readRequest(words []string) (r request, _ error) {
	arguments, err := readArguments(words)
	if err != nil {
		return r, fmt.Errorf("submit_args: %w", err)
	}
	for _, a := range arguments {
		if err := r.add(a); err != nil {
			if strings.HasPrefix(a.spelt, "--") && a.spelt != "--"+a.name {
				a.spelt += ", which is --" + a.name
			}
			return r, fmt.Errorf("submit_args cannot have %s: %w", a.spelt, err)
		}
	}
	return r, nil
}

func (r *request) add(a argument) error {
	for _, group := range reserved {
		if slices.Contains(strings.Fields(group.names), a.name) {
			return errors.New(group.why)
		}
	}
	switch a.name {
	case "nodelist", "exclude":
		return r.addNodes(a)
	case "gres":
		return r.addGres(a.value)
	case "ntasks-per-core":
		if a.value != "1" {
			return errors.New("a core is a physical core, with one rank")
		}
	case "hint":
		if a.value != "nomultithread" && a.value != "compute_bound" {
			return errors.New("a core is a physical core, so only nomultithread and compute_bound can be kept")
		}
	}
	r.passed = append(r.passed, a)
	return nil
}

func (r *request) addNodes(a argument) error {
	if strings.Contains(a.value, "/") {
		return errors.New("list the nodes themselves, not a file of them")
	}
	names, err := hosts(a.value)
	switch {
	case err != nil:
		return err
	case a.name == "exclude":
		r.excluded = append(r.excluded, names...)
		return nil
	case r.allowed != nil:
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(r.allowed, name) })
	}
	if r.allowed = names; len(names) == 0 {
		return errors.New("it leaves no node; a node must be in every such list of the site and the cluster")
	}
	return nil
}

// addGres lets a later amount of a resource replace an earlier one.
func (r *request) addGres(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		wanted := readGres(item)
		switch {
		case len(wanted) != 1 || slices.Contains([]string{"help", "none"}, strings.ToLower(item)):
			return fmt.Errorf("%.64q names no resource", item)
		case strings.EqualFold(wanted[0].name, "gpu"):
			return errors.New(askForGPUs)
		}
		r.gres = append(slices.DeleteFunc(r.gres, func(old string) bool { return readGres(old)[0].name == wanted[0].name }), item)
	}
	return nil
}

// value gives the last value of an option that is passed on, by its long name.
func (r request) value(name string) (value string, given bool) {
	for _, a := range r.passed {
		if a.name == name {
			value, given = a.value, true
		}
	}
	return value, given
}

func (r request) words() (words []string) {
	for _, a := range r.passed {
		words = append(words, a.words...)
	}
	return words
}

// oneThread reports whether jobs get one CPU of each core, however many threads it has.
func (r request) oneThread() bool {
	_, hinted := r.value("hint")
	threads, _ := r.value("threads-per-core")
	return hinted || threads == "1"
}
