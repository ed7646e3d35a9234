package oar

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// workload plays random jobs on a manager, a second at a time, and keeps its
// own record of what runs.
type workload struct {
	*Manager
	random  *rand.Rand
	running []Booking
	// overruns lets jobs pass their walltime.
	overruns  bool
	submitted int
}

func newWorkload(t testing.TB, seed uint64, overruns bool) *workload {
	random := rand.New(rand.NewPCG(seed, 0))
	return &workload{Manager: newManager(t, 1+random.IntN(5)), random: random, overruns: overruns}
}

func (w *workload) step(t testing.TB, now time.Time, arrivals int) []Booking {
	w.running = slices.DeleteFunc(w.running, func(b Booking) bool {
		ends := w.random.IntN(12) == 0 || !w.overruns && !now.Before(b.Start.Add(b.Job.Walltime))
		if ends {
			w.End(b.Job.ID)
		}
		return ends
	})
	for range arrivals {
		w.submitted++
		job := newJob(fmt.Sprint(w.submitted), 1+w.random.IntN(len(w.nodes)), 1+w.random.IntN(4), 1+w.random.IntN(20))
		if err := w.Submit(withMemory(job, units.Bytes(w.random.IntN(9))*units.GiB)); err != nil {
			t.Fatal(err)
		}
	}
	started := w.Schedule(now)
	w.running = append(w.running, started...)
	return started
}

// play submits jobs for a while, and goes on until all have ended.
func (w *workload) play(t *testing.T, check func(now time.Time, started []Booking)) {
	total := 0
	for second := 0; second < 40 || len(w.running) > 0; second++ {
		arrivals := 0
		if second < 40 {
			arrivals = w.random.IntN(2)
		}
		started := w.step(t, at(second), arrivals)
		total += len(started)
		check(at(second), started)
	}
	if total != w.submitted || len(w.sharing.(*planner).gantt.slices) != 1 {
		t.Fatalf("%d of %d jobs started, and %d slices are left", total, w.submitted, len(w.sharing.(*planner).gantt.slices))
	}
}

func TestNothingIsBookedTwice(t *testing.T) {
	for seed := range uint64(300) {
		w := newWorkload(t, seed, true)
		w.play(t, func(now time.Time, _ []Booking) {
			for _, node := range w.nodes {
				var used units.Resources
				for _, b := range w.running {
					if slices.Contains(b.Nodes, node.Name) {
						used = used.Plus(b.Job.PerNode)
					}
				}
				if !node.Size.Holds(used) {
					t.Fatalf("seed %d, %v: %s carries %+v", seed, now, node.Name, used)
				}
			}
		})
	}
}

func TestTheHeadOfTheQueueIsNeverDelayed(t *testing.T) {
	for seed := range uint64(300) {
		w := newWorkload(t, seed, false)
		promised := map[string]time.Time{}
		w.play(t, func(now time.Time, started []Booking) {
			waits := w.Waiting(now)
			if len(waits) > 0 {
				started = append(started, waits[0].Booking)
			}
			for _, b := range started {
				if latest, was := promised[b.Job.ID]; was && b.Start.After(latest) {
					t.Fatalf("seed %d: job %s moved from %v to %v", seed, b.Job.ID, latest, b.Start)
				}
				promised[b.Job.ID] = b.Start
			}
		})
	}
}

func BenchmarkPassWithFiftyWaiting(b *testing.B) {
	w := &workload{Manager: newManager(b, 32), random: rand.New(rand.NewPCG(1, 0))}
	for second := 0; b.Loop(); second++ {
		w.step(b, at(second), 50-len(w.queue))
	}
}
