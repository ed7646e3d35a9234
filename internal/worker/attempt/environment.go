package attempt

import (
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
)

// defaultPath serves a job that was started with no environment.
const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// leaseEnvironment gives the variables that every task of a lease has.
func leaseEnvironment(claim *spool.Claim, workerEnvironment []string) ([]string, error) {
	contract := claim.Contract()
	cores := max(contract.Terms.Program.Resources.Cores, 1)
	nodeFile := filepath.Join(claim.Scratch(), "nodes")
	if err := writeNodeFile(nodeFile, cores); err != nil {
		return nil, fmt.Errorf("write the node file: %w", err)
	}
	return append(inherited(workerEnvironment),
		process.LeaseVariable+"="+string(claim.Tag()),
		"GRIDBROKER_SITE="+contract.Site,
		"GRIDBROKER_CORES="+strconv.Itoa(cores),
		"GRIDBROKER_NODEFILE="+nodeFile,
		"OMP_NUM_THREADS="+strconv.Itoa(cores),
	), nil
}

func writeNodeFile(path string, cores int) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(strings.Repeat(host+"\n", cores)), 0o444)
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
	case "SLURM_JWT": // The account's token for Slurm's API.
		return false
	case "TMPDIR", "OARDIR", "CUDA_VISIBLE_DEVICES":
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
