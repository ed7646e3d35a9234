package workload

import (
	"maps"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
)

func dataFile(t testing.TB, name string) string {
	return filepath.Join(needs.Data(t), name)
}

func loadData(t *testing.T, name string) Workload {
	t.Helper()
	w, err := Load(dataFile(t, name), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestRealLogsLoad(t *testing.T) {
	for name, want := range map[string]struct{ cores, jobs int }{
		"traces/KTH-SP2-1996-2.1-cln.swf.gz":      {100, 28467},
		"traces/CTC-SP2-1996-3.1-cln.swf.gz":      {338, 77205},
		"traces/SDSC-SP2-1998-4.2-cln.swf.gz":     {128, 54034},
		"traces/SDSC-BLUE-2000-4.2-cln.swf.gz":    {1152, 232536},
		"traces/LLNL-Thunder-2007-1.1-cln.swf.gz": {4008, 113613},
		"formats/batsim-hpc-250.json.gz":          {128, 250},
		"formats/batsim-paper-seed1.json.gz":      {32, 800},
	} {
		w := loadData(t, name)
		checkReplayable(t, w)
		if w.Cores != want.cores || len(w.Jobs) != want.jobs {
			t.Errorf("%s has %d cores and %d jobs, want %+v", name, w.Cores, len(w.Jobs), want)
		}
	}
}

func TestRealDumpsImport(t *testing.T) {
	for name, want := range map[string]struct {
		cores, jobs int
		leftOut     map[string]int
	}{
		"oarstat-J-gantt.json.gz": {34, 250, nil},
		"sacct-slurm2sql.psv.gz":  {2, 1, map[string]int{jobStep: 3, unfinished: 1}},
		"sacct-gcm.psv.gz":        {0, 0, map[string]int{jobStep: 68}},
	} {
		h, err := Import(dataFile(t, "formats/"+name))
		if err != nil || h.Cores != want.cores || h.Jobs != want.jobs || !maps.Equal(h.LeftOut, want.leftOut) {
			t.Errorf("%s has %d cores and %d jobs, and left out %v: %v", name, h.Cores, h.Jobs, h.LeftOut, err)
		}
	}
}

// distance is Kolmogorov and Smirnov's: the largest gap between two cumulative distributions.
func distance(a, b []Job, measure func(jobs []Job, i int) float64) (largest float64) {
	sorted := func(jobs []Job) (values []float64) {
		for i := range jobs {
			values = append(values, measure(jobs, i))
		}
		slices.Sort(values)
		return values
	}
	shareBelow := func(values []float64, limit float64) float64 {
		count, _ := slices.BinarySearch(values, limit)
		return float64(count) / float64(len(values))
	}
	first, second := sorted(a), sorted(b)
	for _, limit := range slices.Concat(first, second) {
		largest = max(largest, math.Abs(shareBelow(first, limit)-shareBelow(second, limit)))
	}
	return largest
}

func TestTheGeneratorAgreesWithTheModelsOwnOutput(t *testing.T) {
	reference := loadData(t, "traces/lublin_256.swf.gz")
	var work float64
	for _, job := range reference.Jobs {
		work += float64(job.Cores) * job.Run.Seconds()
	}
	load := work / float64(reference.Cores) / reference.Jobs[len(reference.Jobs)-1].Submit.Seconds()
	generated, err := Generate(Model{Cores: reference.Cores, Jobs: 100_000, Load: load, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	// The authors' program cuts the fraction of a second off each gap, so its clock falls behind its daily cycle.
	inStep := slices.Clone(reference.Jobs)
	for i := range inStep {
		inStep[i].Submit += time.Duration(i) * time.Second / 2
	}
	hour := func(jobs []Job, i int) float64 { return float64(jobs[i].Submit / time.Hour % 24) }
	for _, c := range []struct {
		name    string
		jobs    []Job
		limit   float64
		measure func(jobs []Job, i int) float64
	}{
		{"cores", reference.Jobs, 0.02, func(jobs []Job, i int) float64 { return float64(jobs[i].Cores) }},
		{"run time", reference.Jobs, 0.02, func(jobs []Job, i int) float64 { return jobs[i].Run.Seconds() }},
		{"cores x run time", reference.Jobs, 0.02, func(jobs []Job, i int) float64 { return float64(jobs[i].Cores) * jobs[i].Run.Seconds() }},
		{"hour of arrival", reference.Jobs, 0.06, hour},
		{"hour of arrival, with the lost fractions", inStep, 0.03, hour},
		{"gap between arrivals", reference.Jobs, 0.05, func(jobs []Job, i int) float64 { return (jobs[i].Submit - jobs[max(i-1, 0)].Submit).Seconds() }},
	} {
		got := distance(c.jobs, generated.Jobs, c.measure)
		t.Logf("%s: %.3f at a load of %.2f", c.name, got, load)
		if got > c.limit {
			t.Errorf("the distance of %s is above %v", c.name, c.limit)
		}
	}
}

func BenchmarkLoadKTH(b *testing.B) {
	benchmarkLoad(b, dataFile(b, "traces/KTH-SP2-1996-2.1-cln.swf.gz"))
}
