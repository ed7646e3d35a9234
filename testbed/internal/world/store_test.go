package world

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
)

func TestAnAttemptLogGivesBackWhatItTook(t *testing.T) {
	attempts := []core.Attempt{
		{Application: 7, Task: 1, Number: 1, Lease: 3, Outcome: core.Succeeded, Final: true, Runtime: time.Hour, Before: 1},
		{Application: 7, Task: 1 << 30, Number: 2, Round: 1, Lease: 1 << 40, Outcome: core.Failed, ExitCode: 3, Reason: "exit code 3"},
		{Application: 7, Task: 2, Number: 1, Lease: 3, Outcome: core.Succeeded, Usage: api.Usage{PeakMemory: 5}, Files: []api.File{{Path: "out"}}},
		{Application: 7, Task: 3, Number: 1, Lease: 4, Outcome: core.Failed},
	}
	var log attemptLog
	for _, attempt := range attempts {
		log.add(attempt)
	}
	if got := log.all(7); !reflect.DeepEqual(got, attempts) {
		t.Errorf("got %+v", got)
	}
	if _, some := log.details[0]; some {
		t.Error("a plain success is kept whole")
	}
}

func TestArchivedLeasesAreAuditedReadAndRetried(t *testing.T) {
	s := cheapAndDear(t)
	s.run(flawedPipeline())
	store := s.Broker.store
	before := describeLeases(store.leases)
	s.must(store.archiveEnded())
	if slices.ContainsFunc(store.leases, func(l *core.Lease) bool { return l != nil }) {
		t.Fatal("some leases of an ended application are not packed")
	}
	if after := describeLeases(s.Broker.LeasesOf(1)); after != before {
		t.Errorf("the leases were\n%s\nand come back as\n%s", before, after)
	}
	s.must(s.Audit())
	s.Broker.Crash()
	s.Broker.Start()
	s.must(s.Broker.Resume(1, true))
	status := s.rest(1)
	s.expect(status.State == api.Done && len(store.archives) == 0, status)

	s.must(store.archiveEnded())
	store.applications[0].Spent++
	if s.Audit() == nil {
		t.Error("the audit misses a wrong bill, once the leases are packed")
	}
}

func TestEventsHappenByTimeAndThenInTheOrderOfScheduling(t *testing.T) {
	c, random := clock{now: time.Unix(0, 0)}, rand.New(rand.NewPCG(1, 1))
	var happened []event
	var schedule func()
	schedule = func() {
		number := c.scheduled
		c.After(time.Duration(random.IntN(20)), func() {
			happened = append(happened, event{at: c.now.UnixNano(), number: number})
			if c.scheduled < 1000 {
				schedule()
			}
		})
	}
	for range 100 {
		schedule()
	}
	for c.step() {
	}
	for i := range 999 {
		if a, b := happened[i], happened[i+1]; a.at > b.at || a.at == b.at && a.number >= b.number {
			t.Fatalf("%+v came before %+v", a, b)
		}
	}
}
