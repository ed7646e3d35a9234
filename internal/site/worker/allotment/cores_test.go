package allotment

import (
	"testing"
	"time"
)

type slot struct {
	Cores
	now time.Time
}

func newSlot() *slot {
	s := &slot{Cores: Cores{Paid: 2, Home: []int{4, 5, 6, 7, 8}}, now: time.Unix(0, 0)}
	s.Begin(s.now)
	return s
}

func (s *slot) use(cores float64, length time.Duration) {
	const step = 250 * time.Millisecond
	for range length / step {
		s.now = s.now.Add(step)
		s.Count(time.Duration(cores*float64(step)), s.now, s.now)
	}
}

func TestASlotIsPinnedOnlyWhileItOutrunsItsCores(t *testing.T) {
	s := newSlot()
	for _, phase := range []struct {
		what   string
		cores  float64
		length time.Duration
		held   int
	}{
		{"all of its cores", 2, time.Hour, 0},
		{"a long rest", 0, time.Hour, 0},
		{"more than its cores", 4, time.Second, 2},
		{"all of its cores, pinned", 2, time.Hour, 2},
		{"processors that another slot has picked too", 1, 2 * time.Second, 0},
	} {
		if s.use(phase.cores, phase.length); len(s.Held) != phase.held || s.Escapes() {
			t.Fatalf("after %s: %+v", phase.what, s.Cores)
		}
	}
}

func TestShortTasksAddUp(t *testing.T) {
	s := newSlot()
	for range 4 {
		s.Begin(s.now)
		s.use(4, 250*time.Millisecond)
	}
	if s.Held == nil {
		t.Error("the slot is not pinned")
	}
}

func TestOnlyATaskThatKeepsUndoingItsPinningEscapes(t *testing.T) {
	s := newSlot()
	for range 100 {
		s.use(4, time.Second)
		s.use(2, time.Second)
	}
	if s.use(4, 9*time.Second); s.Escapes() {
		t.Error("it escapes too soon")
	}
	if s.use(4, 2*time.Second); !s.Escapes() {
		t.Error("it never escapes")
	}
}

func TestAStallOfTheWorkerIsNotHeldAgainstATask(t *testing.T) {
	s := newSlot()
	s.Count(0, s.now, s.now.Add(5*time.Second))
	s.now = s.now.Add(6 * time.Second)
	if s.Count(12*time.Second, s.now, s.now); s.Held != nil {
		t.Error("the slot is pinned")
	}
}
