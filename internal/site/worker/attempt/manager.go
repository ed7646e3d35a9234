package attempt

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// managerView is what a task sees of its batch job. A lease is one job with room for
// several tasks, and each must see the variables of a job of its own size.
type managerView struct {
	// common replaces variables of the job for all tasks, and bySlot for those of one slot.
	common []string
	bySlot map[int][]string
	// folderVariables name the folder that a job was submitted from. Job scripts change to it.
	folderVariables []string
}

// viewOfManager gives an empty view outside Slurm and OAR.
func (r *Runner) viewOfManager(job []string, nodeFile string) (managerView, error) {
	if _, inSlurm := process.Lookup(job, "SLURM_JOB_ID"); inSlurm {
		return r.viewOfSlurm(job)
	}
	if _, inOAR := process.Lookup(job, "OAR_JOB_ID"); inOAR {
		return r.viewOfOAR(job, nodeFile)
	}
	return managerView{}, nil
}

func (v managerView) ofTask(slot int, folder string) []string {
	variables := slices.Clone(v.bySlot[slot])
	for _, name := range v.folderVariables {
		variables = append(variables, name+"="+folder)
	}
	return variables
}

func (r *Runner) viewOfSlurm(job []string) (managerView, error) {
	slots := r.claim.Contract().Terms.Slots
	view := managerView{common: slurmSize(r.Hosts, r.program.Shape), bySlot: map[int][]string{}, folderVariables: []string{"SLURM_SUBMIT_DIR"}}
	memory, _ := process.Lookup(job, "SLURM_MEM_PER_NODE")
	if megabytes, _ := strconv.Atoi(memory); megabytes > 0 {
		view.common = append(view.common, fmt.Sprint("SLURM_MEM_PER_NODE=", max(megabytes/slots, 1)))
	}
	if _, inArray := process.Lookup(job, "SLURM_ARRAY_JOB_ID"); slots == 1 && !inArray {
		return view, nil
	}
	// Slurm would run one step at a time, or bind them all to the same cores. Steps of exactly
	// a task's size would not do: mpirun starts all its ranks from a step of one core.
	if slots > 1 {
		view.common = append(view.common, "SLURM_OVERLAP=1", "SLURM_CPU_BIND=none")
	}
	jobGPUs, _ := process.Lookup(job, "SLURM_JOB_GPUS")
	for slot := range slots {
		var own []string
		if slots > 1 {
			own = append(own, fmt.Sprint("SLURM_CPUS_ON_NODE=", r.Hosts[0].Ranks))
		}
		if gpus := r.program.Resources.GPUs; slots > 1 && gpus > 0 {
			onNode := fmt.Sprint("SLURM_GPUS_ON_NODE=", gpus)
			own = append(append(own, r.gpus[slot]...), onNode)
			view.bySlot[slot] = []string{onNode, "SLURM_JOB_GPUS=" + strings.Join(partOf(strings.Split(jobGPUs, ","), slot, slots), ",")}
		}
		prolog := filepath.Join(r.claim.Scratch(), fmt.Sprint("prolog-", slot))
		if err := os.WriteFile(prolog, taskProlog(own), 0o500); err != nil {
			return view, fmt.Errorf("write srun's task prolog: %w", err)
		}
		view.bySlot[slot] = append(view.bySlot[slot], "SLURM_TASK_PROLOG="+prolog)
	}
	return view, nil
}

// slurmSize gives the variables that srun, mpirun and libraries take a job's size from. A task
// of several cores on one node is one process, unless it has ranks. Any other has one on each core.
func slurmSize(hosts []wire.Host, shape wire.Shape) []string {
	var counts []string
	for _, host := range hosts {
		counts = append(counts, strconv.Itoa(host.Ranks))
	}
	cores, coresOfEach := wire.Ranks(hosts), 1
	if len(hosts) == 1 {
		coresOfEach = max(min(cmp.Or(shape.Threads, cores), cores), 1)
	}
	variables := []string{
		fmt.Sprint("SLURM_NTASKS=", cores/coresOfEach), fmt.Sprint("SLURM_NPROCS=", cores/coresOfEach),
		fmt.Sprint("SLURM_CPUS_PER_TASK=", coresOfEach), fmt.Sprint("SLURM_CPUS_ON_NODE=", hosts[0].Ranks),
		"SLURM_JOB_CPUS_PER_NODE=" + strings.Join(counts, ","),
		// To mpirun this is the most ranks that it may start, so it counts every core.
		"SLURM_TASKS_PER_NODE=" + strings.Join(counts, ","),
	}
	if hosts[0].Ranks == hosts[len(hosts)-1].Ranks {
		variables = append(variables, fmt.Sprint("SLURM_NTASKS_PER_NODE=", hosts[0].Ranks/coresOfEach))
	}
	return variables
}

// taskProlog gives a script that sets variables inside a step, where Slurm has reset them to the whole job's.
// It also takes away those of a job array that Slurm puts back there.
func taskProlog(variables []string) []byte {
	script := "#!/bin/sh\nfor part in COUNT MIN MAX STEP; do echo unset SLURM_ARRAY_TASK_$part; done\n"
	for _, variable := range variables {
		script += "echo export " + shellescape.Quote(variable) + "\n"
	}
	return []byte(script)
}

func (r *Runner) viewOfOAR(job []string, nodeFile string) (managerView, error) {
	const propertiesVariable = "OAR_RESOURCE_PROPERTIES_FILE"
	view := managerView{bySlot: map[int][]string{}, folderVariables: []string{"OAR_WORKDIR", "OAR_O_WORKDIR", "OAR_WORKING_DIRECTORY"}}
	for _, name := range []string{"OAR_NODEFILE", "OAR_NODE_FILE", "OAR_FILE_NODES", "OAR_RESOURCE_FILE"} {
		view.common = append(view.common, name+"="+nodeFile)
	}
	slots := r.claim.Contract().Terms.Slots
	properties, given := process.Lookup(job, propertiesVariable)
	if !given || slots == 1 {
		return view, nil
	}
	// It has a line for each core, and oarprint reads it.
	content, err := os.ReadFile(properties)
	if err != nil {
		return view, fmt.Errorf("read the job's resources: %w", err)
	}
	lines := slices.Collect(strings.Lines(string(content)))
	for slot := range slots {
		file := filepath.Join(r.claim.Scratch(), fmt.Sprint("resources-", slot))
		if err := os.WriteFile(file, []byte(strings.Join(partOf(lines, slot, slots), "")), 0o444); err != nil {
			return view, fmt.Errorf("write a task's resources: %w", err)
		}
		view.bySlot[slot] = []string{propertiesVariable + "=" + file}
	}
	return view, nil
}

// partOf gives a slot its even share of a list.
func partOf(all []string, slot, slots int) []string {
	return all[slot*len(all)/slots : (slot+1)*len(all)/slots]
}
