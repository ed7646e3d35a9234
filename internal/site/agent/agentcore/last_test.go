package agentcore

import (
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
)

func TestLastIsFedAfterEveryTaskOfItsOrder(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	d := w.running()
	fed := &w.folders[d.tag].fed
	tasks := []wire.Task{{Ticket: 1}, {Ticket: 2, Inputs: []api.Input{{Path: "in", Checksum: "sum"}}}}
	order := func(tasks ...wire.Task) {
		w.agent.apply(w.agent.byTag[d.tag], &wire.Order{Tag: d.tag, Tasks: tasks, Last: true})
		w.handle()
		w.pass(10 * tick)
	}

	order(tasks[1])
	if fed.Last {
		t.Fatalf("with a ticket missing, the feed is at %+v", fed)
	}
	fail[Fetch](w, always, fault{err: errInjected})
	for range 2 {
		order(tasks...)
		if fed.Ticket != 1 || fed.Last {
			t.Fatalf("while a task waits for its input, the feed is at %+v", fed)
		}
	}
	w.heal()
	w.until("the worker is told", func() bool { return fed.Last })
	feeds := asked[Feed](w)
	order(tasks...)
	if fed.Ticket != 2 || asked[Feed](w) != feeds {
		t.Errorf("the feed is at %+v, and a repeated order is written %d times", fed, asked[Feed](w)-feeds)
	}
}
