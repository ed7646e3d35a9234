package metrics

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/testbed/replay"
)

// Outcome is how one job fared in one schedule.
type Outcome struct {
	ID                 string
	Cores              int
	Submit, Start, End time.Duration
}

// Outcomes keeps of results what Compare needs.
func Outcomes(results []replay.Result) []Outcome {
	outcomes := make([]Outcome, len(results))
	for i, r := range results {
		outcomes[i] = Outcome{r.Job.ID, r.Job.Cores, r.Job.Submit, r.Start, r.End}
	}
	return outcomes
}

// Tally counts jobs by the schedule in which their turnaround was shorter.
type Tally struct{ ABetter, BBetter, Equal int }

// Jobs is how many were counted.
func (t Tally) Jobs() int { return t.ABetter + t.BBetter + t.Equal }

// Percent gives the share of count among the jobs, and 0 if there are none.
func (t Tally) Percent(count int) float64 { return 100 * float64(count) / float64(max(t.Jobs(), 1)) }

func (t *Tally) add(a, b time.Duration) {
	switch {
	case a < b:
		t.ABetter++
	case b < a:
		t.BBetter++
	default:
		t.Equal++
	}
}

// Class is the tally of the jobs of like width, or of like length.
type Class struct {
	Name string
	Tally
}

// Comparison is the relative performance of two schedules, A and B, of the same jobs.
type Comparison struct {
	Tally
	// Ratios has each job's turnaround in A over that in B, in rising order.
	Ratios []float64
	// ByWidth and ByLength leave out the classes that have no job.
	ByWidth, ByLength []Class
}

// ShareUpTo is the CDF of the ratios: the fraction of them that are at most this one.
func (c Comparison) ShareUpTo(ratio float64) float64 {
	count, _ := slices.BinarySearch(c.Ratios, math.Nextafter(ratio, math.Inf(1)))
	return float64(count) / float64(max(len(c.Ratios), 1))
}

// Compare pairs the jobs of two schedules, in whatever order they come. It
// fails unless both have the same IDs, submission times and cores. Every job
// must end after its submission.
func Compare(a, b []Outcome) (Comparison, error) {
	if len(a) != len(b) {
		return Comparison{}, fmt.Errorf("the first has %d jobs, and the second %d", len(a), len(b))
	}
	a, b = slices.Clone(a), slices.Clone(b)
	slices.SortStableFunc(a, byIdentity)
	slices.SortStableFunc(b, byIdentity)
	c := Comparison{Ratios: make([]float64, len(a))}
	widths, lengths := widthClasses(), lengthClasses()
	for i := range a {
		if byIdentity(a[i], b[i]) != 0 {
			return Comparison{}, fmt.Errorf("the first has %s, where the second has %s", a[i].identity(), b[i].identity())
		}
		inA, inB := a[i].End-a[i].Submit, b[i].End-b[i].Submit
		c.Ratios[i] = float64(inA) / float64(inB)
		c.add(inA, inB)
		widths.of(a[i].Cores).add(inA, inB)
		// Gang scheduling stretches a job, so the shorter time is nearer to its real length.
		lengths.of(min(a[i].End-a[i].Start, b[i].End-b[i].Start)).add(inA, inB)
	}
	slices.Sort(c.Ratios)
	c.ByWidth, c.ByLength = widths.withJobs(), lengths.withJobs()
	return c, nil
}

func byIdentity(a, b Outcome) int {
	if a.Submit != b.Submit {
		return cmp.Compare(a.Submit, b.Submit)
	}
	return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Cores, b.Cores))
}

func (o Outcome) identity() string {
	return fmt.Sprintf("job %q (submitted at %.12g s, cores: %d)", o.ID, o.Submit.Seconds(), o.Cores)
}

// scale has a class for each upper limit, and one for what is above them all.
type scale[T cmp.Ordered] struct {
	limits  []T
	classes []Class
}

func widthClasses() scale[int] {
	return scale[int]{[]int{1, 4, 16, 64, 256}, []Class{
		{Name: "1 core"}, {Name: "2 to 4 cores"}, {Name: "5 to 16 cores"}, {Name: "17 to 64 cores"}, {Name: "65 to 256 cores"}, {Name: "over 256 cores"},
	}}
}

func lengthClasses() scale[time.Duration] {
	return scale[time.Duration]{[]time.Duration{time.Minute, 10 * time.Minute, time.Hour, 8 * time.Hour}, []Class{
		{Name: "up to 1m"}, {Name: "1m to 10m"}, {Name: "10m to 1h"}, {Name: "1h to 8h"}, {Name: "over 8h"},
	}}
}

func (s scale[T]) of(value T) *Class {
	at, _ := slices.BinarySearch(s.limits, value)
	return &s.classes[at]
}

func (s scale[T]) withJobs() []Class {
	return slices.DeleteFunc(s.classes, func(class Class) bool { return class.Jobs() == 0 })
}
