package topologystudy

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/testbed/internal/traffic"
	"github.com/gridbroker/gridbroker/units"
)

const maxJobs, maxConfigurations = 100_000, 2000

// Design is what an experiment file says of this kind of study.
type Design struct {
	dir      string
	clusters []cluster
	networks []network
	policies []oar.Policy
	jobs     int
	// loads and platforms are in the order of the report, once the design is complete.
	loads     []float64
	platforms []*platform
	round     traffic.Round
	model     networkModel
	packets   traffic.Packets
	// modelEntry is where the file names the model.
	modelEntry *yamlfile.Node
}

// Readers fill the design from the keys of a file that lies in dir.
func (d *Design) Readers(dir string) map[string]yamlfile.Reader {
	d.dir, d.packets = dir, traffic.Packets{Size: defaultPacketSize, Rounds: defaultSampleRounds}
	return map[string]yamlfile.Reader{
		"clusters":  study.List(&d.clusters, readCluster, func(c cluster) string { return c.name }),
		"networks":  study.List(&d.networks, readNetwork, func(n network) string { return n.name }),
		"policies":  study.Words(&d.policies, oar.ParsePolicy),
		"jobs":      yamlfile.Into(&d.jobs, yamlfile.Between(1, maxJobs)),
		"loads":     study.List(&d.loads, single(study.ParseLoad), func(load float64) string { return fmt.Sprint(load) }),
		"pattern":   yamlfile.Into(&d.round.Pattern, func(text string) (traffic.Pattern, error) { return traffic.ParsePattern(spelling.Fold(text)) }),
		"compute":   yamlfile.Into(&d.round.Compute, parseCompute),
		"message":   yamlfile.Into(&d.round.Message, units.ParseBytes),
		"hop_delay": yamlfile.Into(&d.round.HopDelay, units.ParseDuration),

		"network_model": yamlfile.Into(&d.model, parseNetworkModel),
		"packet_size":   yamlfile.Into(&d.packets.Size, parsePacketSize),
		"router_delay":  yamlfile.Into(&d.packets.RouterDelay, units.ParseDuration),
		"sample_rounds": yamlfile.Into(&d.packets.Rounds, yamlfile.Between(1, maxSampleRounds)),
	}
}

// Complete checks what no single key can tell, and puts each cluster on each network.
func (d *Design) Complete(file *yamlfile.Node) error {
	for _, key := range []string{"clusters", "networks", "policies", "jobs", "loads", "pattern", "compute", "message"} {
		if file.Find(key) == file {
			return file.Errorf("%q is missing; add it", key)
		}
	}
	if err := checkPacketKeys(file); err != nil {
		return err
	}
	d.modelEntry = file.Find("network_model")
	slices.Sort(d.loads)
	configurations := 0
	for _, n := range d.networks {
		configurations += len(n.selectors) * len(d.clusters) * len(d.policies) * len(d.loads)
	}
	if configurations > maxConfigurations {
		return file.Errorf("the lists make %d configurations, above the limit of %d; split the experiment", configurations, maxConfigurations)
	}
	for _, n := range d.networks {
		for _, c := range d.clusters {
			p, err := newPlatform(c, n, d.dir)
			if err != nil {
				return err
			}
			d.platforms = append(d.platforms, p)
		}
	}
	return nil
}

// single reads a list's item that is one value.
func single[T any](parse func(string) (T, error)) func(*yamlfile.Node) (T, error) {
	return func(n *yamlfile.Node) (value T, err error) {
		err = yamlfile.Into(&value, parse)(n)
		return value, err
	}
}

func parseCompute(text string) (time.Duration, error) {
	compute, err := units.ParseDuration(text)
	if err == nil && compute == 0 {
		err = errors.New("a job must compute for some time; give more than zero")
	}
	return compute, err
}
