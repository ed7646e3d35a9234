package predict

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

const historyVersion = 1

type storedHistory struct {
	Version int         `json:"version"`
	Added   int64       `json:"added"`
	Earlier []storedRun `json:"earlier,omitempty"`
	Recent  []storedRun `json:"recent,omitempty"`
	Latest  []storedRun `json:"latest,omitempty"` // the oldest first
}

type storedRun struct {
	Parameters []string    `json:"parameters,omitempty"`
	Cluster    string      `json:"cluster"`
	Speed      float64     `json:"speed"`
	Runtime    string      `json:"runtime"` // such as "1m2.5s", which is exact
	Cores      int         `json:"cores,omitempty"`
	Memory     units.Bytes `json:"memory,omitempty"`
	Cut        bool        `json:"cut,omitempty"`
}

// MarshalJSON writes a form that later releases will read.
func (h History) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedHistory{
		Version: historyVersion,
		Added:   h.added,
		Earlier: storeRuns(h.earlier),
		Recent:  storeRuns(h.recent),
		Latest:  storeRuns(h.latestInOrder()),
	})
}

// UnmarshalJSON reads what MarshalJSON wrote. On an error it leaves h as it was.
func (h *History) UnmarshalJSON(data []byte) error {
	stored := storedHistory{Version: historyVersion}
	if err := json.Unmarshal(data, &stored); err != nil {
		return fmt.Errorf("reading a history of runs: %w", err)
	}
	if err := stored.validate(); err != nil {
		return err
	}
	runs, err := loadRuns(slices.Concat(stored.Earlier, stored.Recent, stored.Latest))
	if err != nil {
		return err
	}
	earlier, rest := runs[:len(stored.Earlier)], runs[len(stored.Earlier):]
	recent, latest := rest[:len(stored.Recent)], rest[len(stored.Recent):]
	wrap := len(latest) - int(stored.Added%latestRuns)
	*h = History{
		added:   stored.Added,
		latest:  slices.Concat(latest[wrap:], latest[:wrap]),
		recent:  slices.Clip(recent),
		earlier: slices.Clip(earlier),
	}
	return nil
}

func (s storedHistory) validate() error {
	if s.Version != historyVersion {
		return fmt.Errorf("the history of runs has version %d, and this release reads version %d; use the release that wrote it",
			s.Version, historyVersion)
	}
	const mostAdded = 1 << 62
	damaged := s.Added > mostAdded
	left := s.Added
	for _, part := range []struct{ has, most int }{
		{len(s.Latest), latestRuns}, {len(s.Recent), recentRuns}, {len(s.Earlier), earlierRuns},
	} {
		damaged = damaged || int64(part.has) != min(left, int64(part.most))
		left -= int64(part.has)
	}
	if damaged {
		return fmt.Errorf("the history of runs is damaged: its runs do not match the %d added", s.Added)
	}
	return nil
}

func storeRuns(runs []Run) []storedRun {
	stored := make([]storedRun, len(runs))
	for i, run := range runs {
		stored[i] = storedRun{run.Parameters, run.Cluster, run.Speed, run.Runtime.String(), run.Cores, run.Memory, run.Cut}
	}
	return stored
}

func loadRuns(stored []storedRun) ([]Run, error) {
	runs := make([]Run, len(stored))
	for i, run := range stored {
		runtime, err := time.ParseDuration(run.Runtime)
		if err != nil {
			return nil, fmt.Errorf("the history of runs is damaged: %w", err)
		}
		runs[i] = Run{run.Parameters, run.Cluster, usableSpeed(run.Speed), max(0, runtime), run.Cores, run.Memory, run.Cut}
	}
	return runs, nil
}
