package oar

import (
	"testing"
	"time"
)

func TestAnExtensionPutsOffTheQueueAndWidensTheGap(t *testing.T) {
	for _, policy := range []Policy{EASY, Conservative} {
		m := twoNodes(t, Options{Policy: policy}, counted("a", 2, 10), counted("wide", 4, 10))
		expect(t, m, 0, "a@n0")
		if err := m.Extend("a", time.Minute); err != nil {
			t.Fatal(err)
		}
		expect(t, m, 10, "")
		if start := m.Waiting(at(10))[0].Start; !start.Equal(at(70)) {
			t.Errorf("%s: the wide job is expected at %v", policy, start)
		}
		submit(t, m, counted("gap", 2, 50))
		expect(t, m, 11, "gap@n1")
		m.End("a")
		m.End("gap")
		expect(t, m, 20, "wide@n0+n1")
	}
}

func TestAReservationPreemptsAnExtendedJob(t *testing.T) {
	m := twoNodes(t, Options{}, counted("a", 4, 10))
	expect(t, m, 0, "a@n0+n1")
	if _, err := m.Reserve(at(0), counted("booked", 4, 10), at(20)); err != nil {
		t.Fatal(err)
	}
	if err := m.Extend("a", time.Minute); err != nil {
		t.Fatal(err)
	}
	expect(t, m, 20, "preempt:a booked@n0+n1")
}

func TestOnlyAStartedJobIsExtendedAndOnlyForward(t *testing.T) {
	m := twoNodes(t, Options{}, counted("a", 4, 10), counted("waits", 4, 10))
	expect(t, m, 0, "a@n0+n1")
	for id, by := range map[string]time.Duration{"a": 0, "waits": time.Minute, "unknown": time.Minute} {
		if m.Extend(id, by) == nil {
			t.Errorf("%s was extended by %v", id, by)
		}
	}
}

func TestPredictionsCannotStarveTheHeadOfTheQueue(t *testing.T) {
	predicted := func(id string, limit time.Duration) Job {
		return Job{ID: id, Cores: 1, Walltime: time.Second, Limit: limit}
	}
	m := twoNodes(t, Options{}, counted("a", 1, 10), counted("wide", 4, 10), predicted("early", 48*time.Hour))
	expect(t, m, 0, "a@n0 early@n0")
	if err := m.Extend("early", maxHeadDelay+time.Hour); err != nil {
		t.Fatal(err)
	}
	m.End("a")
	submit(t, m, predicted("risky", 2*time.Hour), predicted("safe", time.Minute))
	expect(t, m, int(maxHeadDelay.Seconds())+11, "safe@n0")
}
