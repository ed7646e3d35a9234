package attempt

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/confine"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/site/worker/batchjob"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// Runner holds what the attempts of one lease have in common. It is safe for concurrent use.
type Runner struct {
	// Hosts are the lease's machines.
	Hosts []wire.Host

	claim                         *spool.Claim
	family                        *process.Family
	clock                         func() time.Duration
	program                       wire.Program
	template, outputs, stateFiles command.Template
	variables                     []variable
	// gpus has, for each slot, the variables that name its devices.
	gpus        [][]string
	environment []string
	manager     managerView
	// limits is shell text that sets the limits and the umask that the setup changed.
	limits     string
	inputs     inputs
	nullDevice *os.File
	searchPath []string
	shared     *sharedFiles
	// workdir is empty unless the tasks run in place.
	workdir string
	// container is nil unless they run in one.
	container *container
	// batch is zero unless the tasks are those of a batch script.
	batch batchjob.Lease
	// workspaces and guards have one for each slot.
	workspaces []workspace
	guards     []slotGuard
	// These two are nil unless the lease is confined.
	rooms     rooms
	enclosure *confine.Enclosure
	// programs remembers where a name was found on the search path.
	programs sync.Map
}

// NewRunner prepares for the tasks of a lease, which takes long if it has large inputs or a slow setup.
// Of the worker's own environment, tasks get only what is the site's or the batch job's.
func NewRunner(claim *spool.Claim, family *process.Family, enclosure *confine.Enclosure, workerEnvironment []string, clock func() time.Duration) (_ *Runner, err error) {
	program := claim.Contract().Terms.Program
	r := &Runner{claim: claim, family: family, clock: clock, program: program}
	if err := r.compile(); err != nil {
		return nil, fmt.Errorf("read the command: %w", err)
	}
	if r.gpus, err = shareGPUs(workerEnvironment, claim.Contract().Terms.Slots, program.Resources.GPUs, hostHasAMDGPUs()); err != nil {
		return nil, err
	}
	if r.environment, err = r.leaseEnvironment(workerEnvironment); err != nil {
		return nil, err
	}
	if err := r.confine(enclosure); err != nil {
		return nil, err
	}
	r.shared, r.workspaces = newSharedFiles(), newWorkspaces(claim.Scratch(), claim.Contract().Terms.Slots)
	if r.inputs, err = r.findInputs(program.Inputs, program.Archives, ""); err != nil {
		return nil, err
	}
	if r.nullDevice, err = os.Open(os.DevNull); err != nil {
		return nil, err
	}
	original := slices.Clone(r.environment)
	if err := r.setUp(); err != nil {
		return nil, err
	}
	// After the setup, which may be what mounts them.
	if err := checkData(claim.Contract()); err != nil {
		return nil, err
	}
	if r.workdir, err = r.findWorkdir(); err != nil {
		return nil, err
	}
	if r.container, err = r.openContainer(original); err != nil {
		return nil, err
	}
	if err := r.prepareBatch(); err != nil {
		return nil, err
	}
	r.limits += r.fileSizeCommand()
	r.guards = make([]slotGuard, len(r.workspaces))
	r.searchPath = searchPath(r.environment)
	return r, nil
}

func (r *Runner) compile() (err error) {
	withData := command.WithData(r.program.Parameters, r.program.Data)
	if r.template, err = command.Compile(r.program.Command, withData); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(r.program.Env)) {
		words := []string{r.program.Env[name]}
		value, err := command.Compile(words, withData)
		if err != nil {
			return err
		}
		r.variables = append(r.variables, variable{name, value, value.Varies(len(r.program.Parameters))})
	}
	if checkpoint := r.program.Checkpoint; checkpoint != nil {
		if r.stateFiles, err = command.Compile(checkpoint.Files, r.program.Parameters); err != nil {
			return err
		}
	}
	r.outputs, err = command.Compile(r.program.Outputs, r.program.Parameters)
	return err
}

// values gives what the command and the variables are expanded with.
func (r *Runner) values(own []string) []string {
	return append(slices.Clip(own), r.claim.Contract().Data...)
}

func checkData(contract record.Contract) error {
	for i, path := range contract.Data {
		if _, err := os.Stat(path); err != nil {
			return &wire.End{Cause: wire.EndNoData, Detail: fmt.Sprintf("the data set %s is not on the node: %v", contract.Terms.Program.Data[i], err)}
		}
	}
	return nil
}
