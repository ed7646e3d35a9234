package oar

import (
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

func TestOnlyABestEffortJobAsksForNotice(t *testing.T) {
	for _, test := range []struct {
		class  market.Class
		queue  string
		notice time.Duration
		want   bool
	}{
		{market.BestEffort, "", 1500 * time.Millisecond, true}, {"", "besteffort", 2 * time.Second, true}, {market.BestEffort, "", 0, false}, {"", "", 2 * time.Second, false},
	} {
		d, err := New(sites.Site{Clusters: []sites.Cluster{{Name: "c", Queue: test.queue}}})
		if err != nil {
			t.Fatal(err)
		}
		command, err := d.oarsub([]agent.Job{{Cluster: "c", Class: test.class, Notice: test.notice}})
		if err != nil || strings.Contains(strings.Join(command.Words, " "), "--checkpoint=2 --signal=15") != test.want {
			t.Errorf("%+v: %q, %v", test, command.Words, err)
		}
	}
}
