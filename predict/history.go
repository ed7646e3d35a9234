package predict

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// A Run is one attempt at a task.
type Run struct {
	// Parameters are the task's values, in the same order in every run of a program.
	Parameters []string
	Cluster    string
	// Speed is what the cluster claimed. Anything but a positive number means 1.
	Speed   float64
	Runtime time.Duration
	// Cores is how many it had in all, and Memory its peak on one node. Zero is unknown.
	Cores  int
	Memory units.Bytes
	// Cut says that it was stopped or still runs, so Runtime is only a lower bound.
	Cut bool
}

const (
	latestRuns  = 96
	recentRuns  = 96
	earlierRuns = 192
	// One run in recentStep enters the recent sample, which so reaches back about 1,500 runs.
	recentStep = 16
)

// A History holds the runs of one program. It keeps at most 384: the latest, a
// sample of the recent ones, and an even sample of all before them. The zero
// value is empty and ready. It is not safe for concurrent use.
type History struct {
	added   int64
	latest  []Run // a ring, whose oldest run is at added % latestRuns once it is full
	recent  []Run
	earlier []Run
}

// Add records a run, in constant time.
func (h *History) Add(run Run) {
	run.Parameters = slices.Clone(run.Parameters)
	for i, value := range run.Parameters {
		run.Parameters[i] = hashIfLong(value)
	}
	run.Speed = usableSpeed(run.Speed)
	run.Runtime = max(0, run.Runtime)
	at := h.added % latestRuns
	h.added++
	if len(h.latest) < latestRuns {
		h.latest = append(h.latest, run)
		return
	}
	run, h.latest[at] = h.latest[at], run
	h.retire(run)
}

// retire may put a run in the recent sample. The run that is left over, this one or the one that it
// replaces, may go in the earlier sample, which is a reservoir sample.
func (h *History) retire(run Run) {
	if len(h.recent) < recentRuns {
		h.recent = append(h.recent, run)
		return
	}
	// Chance depends only on the count, so a stored history goes on as it would have.
	var chance rand.PCG
	chance.Seed(uint64(h.added), uint64(h.added))
	if at := chance.Uint64() % (recentRuns * recentStep); at < recentRuns {
		run, h.recent[at] = h.recent[at], run
	}
	if len(h.earlier) < earlierRuns {
		h.earlier = append(h.earlier, run)
	} else if at := chance.Uint64() % uint64(h.added-latestRuns-recentRuns); at < earlierRuns {
		h.earlier[at] = run
	}
}

// Len is the number of runs kept, cut ones included. A nil history has none.
func (h *History) Len() int {
	if h == nil {
		return 0
	}
	return len(h.latest) + len(h.recent) + len(h.earlier)
}

// Clone returns a copy that later additions to either leave alone. A nil
// history gives an empty one.
func (h *History) Clone() *History {
	if h == nil {
		return &History{}
	}
	return &History{
		added:   h.added,
		latest:  slices.Clone(h.latest),
		recent:  slices.Clone(h.recent),
		earlier: slices.Clone(h.earlier),
	}
}

// runs lists the runs kept, the newest last.
func (h *History) runs() []Run {
	if h == nil {
		return nil
	}
	return slices.Concat(h.earlier, h.recent, h.latestInOrder())
}

func (h *History) latestInOrder() []Run {
	oldest := h.added % latestRuns
	return slices.Concat(h.latest[oldest:], h.latest[:oldest])
}

// keptShare is the fraction of the added runs that are still kept.
func (h *History) keptShare() float64 {
	if h.Len() == 0 {
		return 1
	}
	return float64(h.Len()) / float64(h.added)
}

// hashIfLong replaces a long value by its checksum, which is as good for telling equal values.
func hashIfLong(value string) string {
	const longest = 80
	if len(value) <= longest {
		return value
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(value)))
}

// usableSpeed clamps the speed that a cluster claims. Anything but a positive number becomes 1.
func usableSpeed(speed float64) float64 {
	const slowest, fastest = 1e-6, 1e6
	if speed > 0 {
		return min(max(speed, slowest), fastest)
	}
	return 1
}
