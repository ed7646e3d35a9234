package attempt

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites/agent"
)

const (
	// defaultPath serves a job that was started with no environment.
	defaultPath      = "/usr/local/bin:/usr/bin:/bin"
	ownPrefix        = "GRIDBROKER_"
	nodeFileVariable = "GRIDBROKER_NODEFILE"
	// slurmToken holds the account's token for Slurm's API.
	slurmToken = "SLURM_JWT"
)

// leaseEnvironment gives the variables that every task of a lease has.
func (r *Runner) leaseEnvironment(workerEnvironment []string) ([]string, error) {
	shape := r.program.Shape
	nodes, cores := max(shape.Nodes, 1), max(shape.Resources.Cores, 1)
	names, err := hostsOf(workerEnvironment, nodes)
	if err != nil {
		return nil, err
	}
	r.Hosts = shareRanks(names, cmp.Or(shape.Ranks, nodes*cores))
	spread, err := r.writeNodeFile(r.Hosts, "nodes")
	if err != nil {
		return nil, err
	}
	nodeFile, _ := process.Lookup(spread, nodeFileVariable)
	r.manager, err = r.viewOfManager(workerEnvironment, nodeFile)
	return slices.Concat(overlay(inherited(workerEnvironment), r.manager.common), spread, []string{
		process.LeaseVariable + "=" + string(r.claim.Tag()),
		"GRIDBROKER_SITE=" + r.claim.Contract().Site,
		"OMP_NUM_THREADS=" + strconv.Itoa(cmp.Or(shape.Threads, cores)),
	}), err
}

// writeNodeFile writes a node file, with a line for each rank, and gives the variables that tell of it.
func (r *Runner) writeNodeFile(hosts []wire.Host, name string) ([]string, error) {
	var lines []byte
	for _, host := range hosts {
		lines = append(lines, strings.Repeat(host.Name+"\n", min(max(host.Ranks, 0), market.MaxCores))...)
	}
	nodeFile := filepath.Join(r.claim.Scratch(), name)
	if err := os.WriteFile(nodeFile, lines, 0o444); err != nil {
		return nil, fmt.Errorf("write the node file: %w", err)
	}
	return []string{"GRIDBROKER_CORES=" + strconv.Itoa(wire.Ranks(hosts)), nodeFileVariable + "=" + nodeFile}, nil
}

// hostsOf gives the host of each of a lease's nodes.
func hostsOf(workerEnvironment []string, nodes int) ([]string, error) {
	given, _ := process.Lookup(workerEnvironment, agent.HostsVariable)
	switch hosts := strings.Fields(given); {
	case len(hosts) >= nodes:
		return hosts[:nodes], nil
	case nodes > 1:
		return nil, fmt.Errorf("the lease has %d nodes, and the local manager gave its job the hosts %q", nodes, given)
	}
	host, err := os.Hostname()
	return []string{host}, err
}

// shareRanks divides ranks evenly among hosts. The first hosts take what is left over.
func shareRanks(names []string, ranks int) (hosts []wire.Host) {
	for i, name := range names {
		hosts = append(hosts, wire.Host{Name: name, Ranks: (ranks + len(names) - 1 - i) / len(names)})
	}
	return hosts
}

// variable is an environment variable that the application sets. One that varies from task to task is set only after the setup.
type variable struct {
	name   string
	value  command.Template
	varies bool
}

func (r *Runner) setsVariable(name string) bool {
	return slices.ContainsFunc(r.variables, func(v variable) bool { return v.name == name })
}

// commonVariables gives the application's variables that are the same for all tasks.
func (r *Runner) commonVariables() (common []string) {
	values := r.values(make([]string, len(r.program.Parameters)))
	for _, v := range r.variables {
		if !v.varies {
			common = append(common, v.name+"="+v.value.Expand(0, values)[0])
		}
	}
	return common
}

func (a *Attempt) environment() (_ []string, err error) {
	r, task := a.runner, a.task
	var own []string
	if task.Hosts != nil {
		own, err = r.writeNodeFile(task.Hosts, fmt.Sprint("nodes-", task.Ticket))
	}
	own = append(own, process.TaskVariable+"="+strconv.Itoa(task.Index), "GRIDBROKER_ATTEMPT="+strconv.Itoa(task.Attempt), "GRIDBROKER_RESULT="+a.resultPath())
	own = append(own, r.manager.ofTask(a.slot, a.workingFolder())...)
	if r.inPlace() {
		own = append(own, "GRIDBROKER_INPUTS="+filepath.Join(a.folder, "inputs"))
	}
	own = append(own, r.gpus[a.slot]...)
	// One that the application or a setup has chosen stays.
	if folder, has := a.ownTmp(); has && slices.Contains(r.environment, "TMPDIR="+leaseTmp) && !r.setsVariable("TMPDIR") {
		own = append(own, "TMPDIR="+folder)
	}
	for _, v := range r.variables {
		if v.varies {
			own = append(own, v.name+"="+v.value.Expand(task.Index, r.values(task.Values))[0])
		}
	}
	return slices.Concat(overlay(overlay(r.environment, own), task.Env), command.Environment(r.program.Parameters, task.Values)), err
}

// overlay gives an environment with some variables added or replaced.
func overlay(environment, variables []string) []string {
	replaced := func(old string) bool {
		name := old[:strings.IndexByte(old, '=')+1]
		return slices.ContainsFunc(variables, func(variable string) bool { return strings.HasPrefix(variable, name) })
	}
	return append(slices.DeleteFunc(slices.Clone(environment), replaced), variables...)
}
