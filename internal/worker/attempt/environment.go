package attempt

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/command"
	"github.com/gridbroker/gridbroker/internal/process"
	"github.com/gridbroker/gridbroker/internal/spool"
	"github.com/gridbroker/gridbroker/internal/wire"
	"github.com/gridbroker/gridbroker/sites/agent"
)

const (
	// defaultPath serves a job that was started with no environment.
	defaultPath = "/usr/local/bin:/usr/bin:/bin"
	ownPrefix   = "GRIDBROKER_"
	// slurmToken holds the account's token for Slurm's API.
	slurmToken = "SLURM_JWT"
)

// leaseEnvironment gives the variables that every task of a lease has.
func leaseEnvironment(claim *spool.Claim, workerEnvironment []string) ([]string, error) {
	contract := claim.Contract()
	shape := contract.Terms.Program.Shape
	nodes, cores := max(shape.Nodes, 1), max(shape.Resources.Cores, 1)
	ranks := cmp.Or(shape.Ranks, nodes*cores)
	hosts, err := hostsOf(workerEnvironment, nodes)
	if err != nil {
		return nil, err
	}
	nodeFile := filepath.Join(claim.Scratch(), "nodes")
	if err := os.WriteFile(nodeFile, nodeLines(hosts, ranks), 0o444); err != nil {
		return nil, fmt.Errorf("write the node file: %w", err)
	}
	return append(inherited(workerEnvironment),
		process.LeaseVariable+"="+string(claim.Tag()),
		"GRIDBROKER_SITE="+contract.Site,
		"GRIDBROKER_CORES="+strconv.Itoa(ranks),
		"GRIDBROKER_NODEFILE="+nodeFile,
		"OMP_NUM_THREADS="+strconv.Itoa(cmp.Or(shape.Threads, cores)),
	), nil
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

// nodeLines shares ranks evenly among hosts, a line each. The first hosts take what is left over.
func nodeLines(hosts []string, ranks int) (lines []byte) {
	for i, host := range hosts {
		share := ranks / len(hosts)
		if i < ranks%len(hosts) {
			share++
		}
		lines = append(lines, strings.Repeat(host+"\n", share)...)
	}
	return lines
}

// inherited picks what tasks may see of the worker's environment, which on a
// built-in site is that of whoever submitted them.
func inherited(environment []string) []string {
	_, inSlurm := process.Lookup(environment, "SLURM_JOB_ID")
	_, inOAR := process.Lookup(environment, "OAR_JOB_ID")
	kept := slices.DeleteFunc(slices.Clone(environment), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !ofAccount(name) && !((inSlurm || inOAR) && ofBatchJob(name))
	})
	if _, found := process.Lookup(kept, "PATH"); !found {
		kept = append(kept, "PATH="+defaultPath)
	}
	return kept
}

func ofAccount(name string) bool {
	return name == "PATH" || name == "HOME" || name == "LANG" || name == "LANGUAGE" || strings.HasPrefix(name, "LC_")
}

func ofBatchJob(name string) bool {
	switch name {
	case slurmToken:
		return false
	case "TMPDIR", "OARDIR", "CUDA_VISIBLE_DEVICES", "HYDRA_LAUNCHER", "HYDRA_LAUNCHER_EXEC", "OMPI_MCA_plm_rsh_agent":
		return true
	}
	return strings.HasPrefix(name, "SLURM_") || strings.HasPrefix(name, "SLURMD_") || strings.HasPrefix(name, "OAR_")
}

func (r *Runner) taskEnvironment(task wire.Task) []string {
	own := []string{
		process.TaskVariable + "=" + strconv.Itoa(task.Index),
		"GRIDBROKER_ATTEMPT=" + strconv.Itoa(task.Attempt),
	}
	return slices.Concat(r.environment, own, command.Environment(r.program.Parameters, task.Values))
}
