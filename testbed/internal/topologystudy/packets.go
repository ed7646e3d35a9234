package topologystudy

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/testbed/internal/traffic"
	"github.com/gridbroker/gridbroker/units"
)

// networkModel is a way to work out how long messages take.
type networkModel string

const (
	flows   networkModel = "flows"
	packets networkModel = "packets"
)

const (
	defaultPacketSize                    = 64 * units.KiB
	defaultSampleRounds, maxSampleRounds = 2, 1000
	// maxRoundPackets bounds memory, since all of a round's packets are queued at once. maxPackets bounds time.
	maxRoundPackets, maxPackets = 5e6, 1e12
)

func parseNetworkModel(text string) (networkModel, error) {
	if model := networkModel(spelling.Fold(text)); model == flows || model == packets {
		return model, nil
	}
	return "", fmt.Errorf("%q is not a model of the network; use %s or %s", text, flows, packets)
}

func parsePacketSize(text string) (units.Bytes, error) {
	size, err := units.ParseBytes(text)
	bare, notBare := strconv.Atoi(spelling.Tidy(text))
	switch {
	case notBare == nil && bare > 0:
		return 0, fmt.Errorf("%q has no unit; write it like %[2]dB or %[2]dKiB", text, bare)
	case notBare == nil && bare == 0, err == nil && size == 0:
		return 0, errors.New("a packet of zero bytes carries nothing; give a size such as 1500B or 64KiB")
	case err == nil && size > traffic.MaxPacketSize:
		return 0, fmt.Errorf("%q is above the limit of %s for a packet", text, traffic.MaxPacketSize)
	}
	return size, err
}

// models are those that every configuration runs under.
func (d *Design) models() []networkModel {
	if d.model == packets {
		return []networkModel{flows, packets}
	}
	return []networkModel{flows}
}

// checkPacketKeys refuses settings that would be ignored by mistake. A file that says "flows" may keep them.
func checkPacketKeys(file *yamlfile.Node) error {
	for _, key := range []string{"packet_size", "router_delay", "sample_rounds"} {
		if file.Find(key) != file && file.Find("network_model") == file {
			return file.Find(key).Errorf(`only the packet model uses it; add "network_model: %s"`, packets)
		}
	}
	return nil
}

// checkPacketCount refuses an experiment that is too large. It counts as if a job that fills the cluster
// were sampled whenever any job starts or ends, which needs no jobs to be drawn.
func (d *Design) checkPacketCount(seeds int) error {
	if d.model != packets {
		return nil
	}
	var perSeed float64
	for _, p := range d.platforms {
		cores, _ := p.size()
		messages, each := d.round.Pattern.Messages(cores), d.packets.InMessage(d.round.Message)
		inRound := float64(messages) * float64(each)
		if inRound > maxRoundPackets {
			return d.modelEntry.Errorf("a round on all of %q has %s packets (%s messages of %s), above the limit of %s; "+
				"raise packet_size, or take a smaller message, fewer cores or a lighter pattern",
				p.cluster.name, humanize.Commaf(inRound), humanize.Comma(int64(messages)), humanize.Comma(each), humanize.Commaf(maxRoundPackets))
		}
		runs := len(p.selectors) * len(d.policies) * len(d.loads)
		perSeed += float64(runs) * 2 * float64(d.jobs) * float64(d.packets.InSample()) * inRound
	}
	total := perSeed * float64(seeds)
	if total <= maxPackets {
		return nil
	}
	advice := "raise packet_size, or take fewer jobs, configurations or sample_rounds"
	if fitting := int(maxPackets / perSeed); fitting > 0 {
		advice = fmt.Sprintf("use --seeds %d or fewer, %s", fitting, advice)
	}
	return d.modelEntry.Errorf("the experiment comes to %s packets, above the limit of %s; %s", humanize.Commaf(total), humanize.Commaf(maxPackets), advice)
}
