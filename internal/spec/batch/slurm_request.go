package batch

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// slurmRequest is the resources that directives ask for. Zero is not given. What Slurm calls a task is a process here.
type slurmRequest struct {
	nodes, processes, processesPerNode, processesPerGPU int
	coresPerProcess, coresPerGPU, leastCores            int
	gpus, gpusPerNode, gpusPerProcess                   int
	gpuType                                             market.GPUType
	memory                                              units.Bytes
	memoryPer                                           memoryBasis
	exclusive                                           bool
	// line is that of the latest count, which a contradiction is blamed on.
	line int
}

// memoryBasis is what an amount of memory is for, and the variable that tells the job of it.
type memoryBasis string

const (
	perNode memoryBasis = "SLURM_MEM_PER_NODE"
	perCore memoryBasis = "SLURM_MEM_PER_CPU"
	perGPU  memoryBasis = "SLURM_MEM_PER_GPU"
)

func (q *slurmRequest) count(target *int) action {
	return func(d directive) error {
		q.line = d.line
		return parseInto(target, parseCount)(d)
	}
}

// readNodes takes the least of a range.
func (q *slurmRequest) readNodes(d directive) error {
	least, most, isRange := strings.Cut(d.value, "-")
	d.value = least
	if err := q.count(&q.nodes)(d); err != nil || !isRange {
		return err
	}
	if count, err := parseCount(most); err != nil || count < q.nodes {
		return errors.New("write a count, or a range such as 2-4")
	}
	return nil
}

// gpuCount reads [TYPE:]COUNT.
func (q *slurmRequest) gpuCount(target *int) action {
	return func(d directive) (err error) {
		if strings.Contains(d.value, ",") {
			return errors.New("a job gets GPUs of one type; keep one")
		}
		q.gpuType = ""
		if kind, count, typed := strings.Cut(d.value, ":"); typed {
			if q.gpuType, err = market.ParseGPUType(kind); err != nil {
				return err
			}
			d.value = count
		}
		if d.value == "0" {
			*target, q.gpuType = 0, ""
			return nil
		}
		return q.count(target)(d)
	}
}

// readGenericResources reads gpu[:TYPE][:COUNT].
func (q *slurmRequest) readGenericResources(d directive) error {
	name, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(d.value, "gres:"), "gres/"), ":")
	switch {
	case strings.EqualFold(d.value, "none"):
		rest = "0"
	case name != "gpu" || strings.Contains(d.value, ","):
		return errors.New("of generic resources, only GPUs of one type can be asked for, as in gpu:2 or gpu:a100:2; for scratch space, write --tmp")
	case rest == "":
		rest = "1"
	case !strings.Contains(rest, ":") && strings.Trim(rest, "-0123456789") != "":
		rest += ":1"
	}
	d.value = rest
	return q.gpuCount(&q.gpusPerNode)(d)
}

func (q *slurmRequest) memoryFor(basis memoryBasis) action {
	return func(d directive) error {
		if q.memoryPer != "" && q.memoryPer != basis {
			return errors.New("--mem, --mem-per-cpu and --mem-per-gpu exclude each other; keep one")
		}
		q.memoryPer, q.line = basis, d.line
		return parseInto(&q.memory, parseSlurmSize)(d)
	}
}

// applyTo gives a stage the request's resources, and the variables that sbatch would set for it.
func (q slurmRequest) applyTo(stage *api.Stage) error {
	if err := q.resolve(); err != nil {
		return err
	}
	stage.Batch.Processes = q.processes
	q.setVariables(stage.Batch.Variables)
	// To Slurm, no memory is all of a node's.
	stage.Spread.Exclusive = q.exclusive || q.memoryPer == perNode && q.memory == 0
	stage.GPUType, stage.Resources.GPUs = q.gpuType, q.gpusPerNode
	cores := max(q.coresPerProcess, 1)
	if q.nodes == 0 {
		stage.Spread.Ranks, stage.Spread.Each.Group = q.processes*cores, cores
	} else {
		cores = q.lieOnNodes(stage)
	}
	switch {
	case q.memoryPer == perCore && q.nodes == 0:
		stage.Spread.Each.Memory = q.memory
	case q.memoryPer == perCore:
		stage.Resources.Memory = times(q.memory, cores)
	case q.memoryPer == perGPU:
		stage.Resources.Memory = times(q.memory, stage.Resources.GPUs)
	default:
		stage.Resources.Memory = q.memory
	}
	return nil
}

// resolve works out the processes and the nodes from the other counts. It leaves nodes at zero if any number will do.
func (q *slurmRequest) resolve() error {
	switch hasGPUs := q.gpus+q.gpusPerNode+q.gpusPerProcess > 0; {
	case !hasGPUs && (q.coresPerGPU+q.processesPerGPU > 0 || q.memoryPer == perGPU):
		return errors.New("something is asked for each GPU, but no GPU; add --gpus")
	case q.coresPerGPU > 0 && q.coresPerProcess > 0:
		return errors.New("--cpus-per-gpu and --cpus-per-task exclude each other; keep one")
	}
	if q.processes == 0 && q.processesPerGPU > 0 {
		q.processes = min(q.processesPerGPU*cmp.Or(q.gpus, q.gpusPerNode*max(q.nodes, 1)), maxCount+1)
	}
	if q.processes == 0 && q.gpusPerProcess > 0 {
		q.processes = q.gpus / q.gpusPerProcess
	}
	if q.nodes == 0 && q.gpus > 0 && q.gpusPerNode > 0 {
		q.nodes = divideUp(q.gpus, q.gpusPerNode)
	}
	if q.processesPerNode > 0 {
		q.nodes = cmp.Or(q.nodes, divideUp(q.processes, q.processesPerNode), 1)
		q.processes = cmp.Or(q.processes, q.nodes*q.processesPerNode)
		if q.processes > q.nodes*q.processesPerNode {
			return fmt.Errorf("%d tasks do not fit on %d nodes with %d each; raise --nodes or --ntasks-per-node", q.processes, q.nodes, q.processesPerNode)
		}
	}
	if q.processes*max(q.coresPerProcess, 1) > maxCount {
		return fmt.Errorf("the job asks for more than the limit of %d cores", maxCount)
	}
	if q.processes > 0 {
		q.nodes = min(q.nodes, q.processes)
	}
	if q.nodes == 0 && (q.processes <= 1 || q.gpus+q.gpusPerProcess+q.coresPerGPU+q.leastCores > 0) {
		q.nodes = 1
	}
	return nil
}

// lieOnNodes shares the request among a known number of nodes, and gives the cores of each.
func (q slurmRequest) lieOnNodes(stage *api.Stage) (cores int) {
	each := max(divideUp(q.processes, q.nodes), 1)
	stage.Resources.GPUs = max(q.gpusPerNode, divideUp(q.gpus, q.nodes), each*q.gpusPerProcess)
	cores = max(each*max(q.coresPerProcess, 1), min(stage.Resources.GPUs, maxCount)*q.coresPerGPU, q.leastCores)
	if q.nodes > 1 || each > 1 {
		stage.Spread.Nodes = q.nodes
	}
	if each > 1 {
		stage.Spread.Ranks = q.nodes * cores
	}
	// A whole node with no count gives the job all its cores.
	if cores > 1 || !stage.Spread.Exclusive {
		stage.Resources.Cores = cores
	}
	return cores
}

func (q slurmRequest) setVariables(variables map[string]string) {
	for name, count := range map[string]int{
		"SLURM_NTASKS": q.processes, "SLURM_NPROCS": q.processes, "SLURM_NTASKS_PER_NODE": q.processesPerNode, "SLURM_NTASKS_PER_GPU": q.processesPerGPU,
		"SLURM_CPUS_PER_TASK": q.coresPerProcess, "SLURM_CPUS_PER_GPU": q.coresPerGPU, "SLURM_GPUS": q.gpus, "SLURM_GPUS_PER_TASK": q.gpusPerProcess,
		string(q.memoryPer): int(q.memory / units.MiB),
	} {
		if count > 0 {
			variables[name] = strconv.Itoa(count)
		}
	}
}

// times stops short of overflow, at a size that is still refused as too large.
func times(size units.Bytes, count int) units.Bytes {
	return units.Bytes(min(float64(size)*float64(count), 2*float64(units.MaxBytes)))
}

func divideUp(a, b int) int { return (a + b - 1) / b }
