package bandwidthstudy

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/testbed/swf"
	"github.com/gridbroker/gridbroker/units"
)

// fileStem starts the names of the simulation's files. Mixes count from 1.
func (sim *simulation) fileStem(mix int) string {
	name := fmt.Sprintf("mix-%d-%s", mix, sim.rule.selector)
	if sim.rule.threshold > 0 {
		name += fmt.Sprint("-", sim.rule.threshold)
	}
	if sim.rule.penalty {
		name += "-penalty"
	}
	return name
}

// accounting gives the simulation as a log. A job that was left out shows as cancelled, and a killed job as failed.
func (sim *simulation) accounting(m mix) []byte {
	records, played := make([]swf.Extended, len(sim.drawn)), 0
	for i, j := range sim.drawn {
		r := &records[i]
		*r = swf.Extended{
			Record: swf.Blank(), Bandwidth: float64(j.bandwidth) / float64(units.MBps), Threshold: cmp.Or(float64(sim.rule.threshold), swf.Unknown),
			WorstPenalty: swf.Unknown, OriginalRequest: j.Request, Used: make([]bool, sim.cores()),
		}
		r.Number, r.Submit, r.RequestedCores, r.RequestedTime, r.Status = i+1, j.Submit, j.Cores, sim.walltime(j).Round(time.Millisecond), swf.Cancelled
		if played < len(sim.played) && sim.played[played].ID == j.ID {
			sim.recordRun(r, played)
			played++
		}
	}
	var log bytes.Buffer
	header := swf.Header{Jobs: len(records), Cores: sim.cores(), Notes: []string{fmt.Sprintf("%s under %s, the first seed", m.name, sim.rule)}}
	_ = swf.WriteExtended(&log, header, slices.Values(records)) // A buffer takes everything.
	return log.Bytes()
}

func (sim *simulation) recordRun(r *swf.Extended, job int) {
	result := sim.results[job]
	start, end := result.Start.Round(time.Millisecond), result.End.Round(time.Millisecond)
	r.Wait, r.Run, r.Cores, r.Status = start-r.Submit, end-start, r.RequestedCores, swf.Completed
	if result.Killed {
		r.Status = swf.Failed
	}
	r.WorstPenalty = math.Round(1e4*float64(sim.buses.worst[job])) / 1e4
	for _, span := range result.Cores {
		for core := span.From; core < span.To; core++ {
			r.Used[core] = true
		}
	}
}
