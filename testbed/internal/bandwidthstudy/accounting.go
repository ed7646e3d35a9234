package bandwidthstudy

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/testbed/internal/swf"
	"github.com/gridbroker/gridbroker/units"
)

func (r rule) fileName() string {
	name := string(r.selector)
	if r.threshold > 0 {
		name += fmt.Sprint("-", r.threshold)
	}
	if r.penalty {
		name += "-penalty"
	}
	return name
}

// accounting gives the trial as a log. A job that was left out is cancelled, and a killed one has failed.
func (t *trial) accounting(m mix) []byte {
	records, played := make([]swf.Extended, len(t.drawn)), 0
	for i, j := range t.drawn {
		r := &records[i]
		*r = swf.Extended{
			Record: swf.Blank(), Bandwidth: float64(j.bandwidth) / float64(units.MBps), Threshold: cmp.Or(float64(t.rule.threshold), swf.Unknown),
			WorstPenalty: swf.Unknown, OriginalRequest: j.Request, Used: make([]bool, t.cores()),
		}
		r.Number, r.Submit, r.RequestedCores, r.RequestedTime, r.Status = i+1, j.Submit, j.Cores, j.Request, swf.Cancelled
		if t.reqTime {
			r.RequestedTime = t.rule.threshold.Of(j.Request).Round(time.Millisecond)
		}
		if played < len(t.played) && t.played[played].ID == j.ID {
			t.recordRun(r, played)
			played++
		}
	}
	var log bytes.Buffer
	header := swf.Header{Jobs: len(records), Cores: t.cores(), Notes: []string{fmt.Sprintf("%s under %s, seed 1", m.name, t.rule)}}
	_ = swf.WriteExtended(&log, header, slices.Values(records)) // A buffer takes everything.
	return log.Bytes()
}

func (t *trial) recordRun(r *swf.Extended, job int) {
	result := t.results[job]
	start, end := result.Start.Round(time.Millisecond), result.End.Round(time.Millisecond)
	r.Wait, r.Run, r.Cores, r.Status = start-r.Submit, end-start, r.RequestedCores, swf.Completed
	if result.Killed {
		r.Status = swf.Failed
	}
	r.WorstPenalty = math.Round(1e4*float64(t.buses.worst[job])) / 1e4
	for _, span := range result.Cores {
		for core := span.From; core < span.To; core++ {
			r.Used[core] = true
		}
	}
}
