package workload

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestGeneratedJobsFitAndOfferTheLoad(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		m := Model{
			Cores: rapid.IntRange(1, 5000).Draw(r, "cores"), Jobs: rapid.IntRange(1, 300).Draw(r, "jobs"),
			Load: rapid.Float64Range(0.05, 3).Draw(r, "load"), Seed: rapid.Uint64().Draw(r, "seed"),
		}
		w, err := Generate(m)
		if err != nil || len(w.Jobs) != m.Jobs {
			r.Fatalf("%d jobs, %v", len(w.Jobs), err)
		}
		checkReplayable(t, w)
		var work float64
		for _, job := range w.Jobs {
			work += float64(job.Cores) * job.Run.Seconds()
			if job.Request < job.Run {
				r.Fatalf("%+v would be killed", job)
			}
		}
		if last, want := w.Jobs[m.Jobs-1].Submit.Seconds(), work/float64(m.Cores)/m.Load; math.Abs(last-want) > 1 {
			r.Fatalf("the last job comes at %v s, and the load wants %v s", last, want)
		}
	})
}

func TestOnlyTheSeedChoosesTheJobs(t *testing.T) {
	jobs := func(load float64, seed uint64) []Job {
		w, _ := Generate(Model{Cores: 100, Jobs: 200, Load: load, Seed: seed})
		for i := range w.Jobs {
			w.Jobs[i].Submit = 0
		}
		return w.Jobs
	}
	if !slices.Equal(jobs(0.3, 1), jobs(0.9, 1)) || slices.Equal(jobs(0.3, 1), jobs(0.3, 2)) {
		t.Error("the jobs must change with the seed, and not with the load")
	}
}

func TestAGeneratedLogLoadsAsItWasMade(t *testing.T) {
	w, _ := Generate(Model{Cores: 100, Jobs: 500})
	var log strings.Builder
	if err := w.WriteSWF(&log); err != nil {
		t.Fatal(err)
	}
	if again, err := loadText(log.String(), 0); err != nil || !reflect.DeepEqual(again, w) {
		t.Errorf("the log loads as another workload: %v", err)
	}
}
