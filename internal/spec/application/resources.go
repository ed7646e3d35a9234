package application

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

const (
	maxCores    = 65536 // of one node
	maxGPUs     = 1024  // of one node
	maxNodes    = 65536
	maxAllCores = 1 << 20 // of one task
)

func (f *stageFile) readResources(n *yamlfile.Node) error {
	readers := map[string]yamlfile.Reader{
		"labels":  f.readLabels,
		"ranks":   f.readRanks,
		"speedup": f.readSpeedup,
	}
	for key := range requestKeys {
		if readers[key] == nil && key != "estimate" && key != "walltime" {
			readers[key] = f.readRequest
		}
	}
	return n.Decode(yamlfile.Keys{Readers: readers})
}

// readRequest reads one of the requestKeys.
func (f *stageFile) readRequest(n *yamlfile.Node) error {
	text, err := n.Text()
	if err != nil || f.leaveToTasks(n.Key(), text) {
		return err
	}
	return n.Wrap(requestKeys[n.Key()](&f.Stage, text))
}

// leaveToTasks keeps a value that has a {{name}} for each task to read, and reports whether it had one.
func (f *stageFile) leaveToTasks(key, text string) bool {
	if !strings.Contains(text, "{{") {
		return false
	}
	if f.PerTask == nil {
		f.PerTask = map[string]string{}
	}
	f.PerTask[key] = text
	return true
}

func (f *stageFile) readLabels(n *yamlfile.Node) error {
	if texts, err := n.Texts(); err != nil || f.leaveToTasks(n.Key(), strings.Join(texts, ",")) {
		return err
	}
	return yamlfile.Each(&f.Labels, sites.ParseLabel)(n)
}

func (f *stageFile) readRanks(n *yamlfile.Node) error {
	switch text, _ := n.Text(); {
	case !strings.Contains(text, ".."):
		return f.readRequest(n)
	case strings.Contains(text, "{{"):
		return n.Errorf("a range of ranks is the same for all tasks; give it numbers, or give each task one number of ranks")
	default:
		return n.Wrap(f.readRangeOfRanks(text))
	}
}

// findKey gives the value of a key, which may stand under resources, as the place for an error.
func (f *stageFile) findKey(key string) *yamlfile.Node {
	key = strings.TrimPrefix(key, "resources.")
	if resources := f.node.Find("resources"); resources.Has(key) {
		return resources.Find(key)
	}
	return f.node.Find(key)
}

// resolveResources refuses keys that contradict each other, and gives a range of ranks its default speed-up.
func (f *stageFile) resolveResources() error {
	given := map[string]*yamlfile.Node{}
	top, _ := f.node.Entries()
	top = slices.Clone(top)
	for _, entry := range top {
		if entry.Key() == "resources" {
			inner, _ := entry.Entries()
			top = append(top, inner...)
		}
	}
	for _, entry := range top {
		if given[entry.Key()] != nil {
			return entry.Errorf("it is set both under resources and at the top level; keep one")
		}
		given[entry.Key()] = entry
	}
	switch cores := given["cores"]; {
	case cores == nil:
	case given["cores_per_node"] != nil:
		return cores.Errorf("there is cores_per_node as well; keep one of the two")
	case given["nodes"] != nil:
		return cores.Errorf("with nodes, it could mean those of each node or of all; write cores_per_node, or ranks")
	case given["ranks"] != nil:
		return cores.Errorf("ranks already gives the task's cores; remove it, or write cores_per_node")
	}
	if given["speedup"] == nil && f.Spread.MaxRanks > 0 {
		f.Spread.Speedup.Serial = defaultSerial
	}
	return nil
}

// checkResources checks what a task asks for, and names the key at fault.
func checkResources(stage api.Stage) (key string, err error) {
	spreadKey, spreadErr := checkSpread(stage)
	return firstError(
		keyError{"cores", checkAmount(stage.Resources.Cores, maxCores)},
		keyError{"memory", checkAmount(stage.Resources.Memory, units.MaxBytes)},
		keyError{"disk", checkAmount(stage.Resources.Disk, units.MaxBytes)},
		keyError{"gpus", checkAmount(stage.Resources.GPUs, maxGPUs)},
		keyError{"gpu_type", checkGPUType(stage)},
		keyError{"labels", sites.CheckLabels(stage.Labels)},
		keyError{"mem_bandwidth", checkAmount(stage.Resources.Bandwidth, units.MaxBandwidth)},
		keyError{"lc_threshold", checkThreshold(stage)},
		keyError{spreadKey, spreadErr},
	)
}

func checkGPUType(stage api.Stage) error {
	if stage.GPUType != "" && stage.Resources.GPUs == 0 {
		return errors.New("a task has no GPU; say how many it needs, as in gpus: 1")
	}
	return stage.GPUType.Check()
}

func checkThreshold(stage api.Stage) error {
	if stage.Threshold != 0 && stage.Resources.Bandwidth == 0 {
		return errors.New("it limits the slowdown from a shortage of memory bandwidth, so say what a process uses, as in mem_bandwidth: 1500MB/s")
	}
	return stage.Threshold.Check()
}

// checkSpread checks how a task lies on nodes, and names the key at fault.
func checkSpread(stage api.Stage) (key string, err error) {
	nodes, ranks, cores := stage.Spread.Nodes, stage.Spread.Ranks, stage.Resources.Cores
	if err := checkAmount(nodes, maxNodes); err != nil {
		return "nodes", err
	}
	switch {
	case nodes*cores > maxAllCores:
		return "nodes", fmt.Errorf("%d nodes of %d cores are more than the limit of %d cores for a task", nodes, cores, maxAllCores)
	case ranks > 0 && ranks < nodes:
		return "ranks", fmt.Errorf("%d would leave some of the %d nodes empty; give more ranks, or fewer nodes", ranks, nodes)
	case nodes > 0 && cores > 0 && ranks > nodes*cores:
		return "ranks", fmt.Errorf("%d is more than the %d cores of nodes x cores_per_node; raise one of those, or leave it out", ranks, nodes*cores)
	}
	return firstError(
		keyError{"ranks", checkAmount(ranks, maxAllCores)},
		keyError{"ranks", checkRangeOfRanks(stage)},
		keyError{"ranks", checkRankSize(stage.Spread)},
		keyError{"speedup", checkSpeedup(stage.Spread)},
	)
}
