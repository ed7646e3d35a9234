package access

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// allowed counts how many tries in a row succeed, up to a million.
func allowed(try func() error) (count int) {
	for count < 1_000_000 && try() == nil {
		count++
	}
	return count
}

func TestAFloodSlowsOnlyItsOwnAccountAndKind(t *testing.T) {
	var rates Rates
	start, lab := time.Now(), api.Caller{Role: api.RoleAccount, Name: "lab"}
	for _, step := range []struct {
		after  time.Duration
		caller api.Caller
		kind   Kind
		want   int
	}{
		{0, lab, Ordinary, 5_000},
		{0, lab, Frequent, 100_000},
		{time.Second, lab, Ordinary, 500},
		{time.Second, api.Caller{Role: api.RoleAccount, Name: "other"}, Ordinary, 5_000},
		{time.Second, api.Caller{Role: api.RoleSite, Name: "lab"}, Ordinary, 1_000_000},
		{time.Second, api.Caller{Role: api.RoleAdmin}, Ordinary, 1_000_000},
	} {
		if got := allowed(func() error { return rates.Request(start.Add(step.after), step.caller, step.kind) }); got != step.want {
			t.Errorf("%+v: %d requests were allowed", step, got)
		}
	}
}

func TestFailedLoginsAreCountedBySender(t *testing.T) {
	var rates Rates
	start := time.Now()
	for _, step := range []struct {
		after   time.Duration
		address string
		want    int
	}{
		{0, "192.0.2.1:1000", 100},
		{0, "192.0.2.1:1001", 0},
		{0, "192.0.2.2:1000", 100},
		{0, "[2001:db8::1]:1000", 100},
		{0, "[2001:db8::2]:1000", 0},
		{0, "pipe", 100},
		{10 * time.Second, "192.0.2.1:1000", 10},
	} {
		if got := allowed(func() error { return rates.FailedLogin(start.Add(step.after), step.address) }); got != step.want {
			t.Errorf("%+v: %d failures were allowed", step, got)
		}
	}
}
