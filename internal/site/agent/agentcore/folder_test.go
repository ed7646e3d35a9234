package agentcore

import (
	"testing"

	"github.com/gridbroker/gridbroker/sites"
)

func TestALongJournalGoesInFewReportsWhileTasksAreInStock(t *testing.T) {
	const tasks = 2000
	w := newWorld(t, 1, sites.Limits{})
	d := w.running()
	d.tasks = tasks
	reports := 0
	for stored := 0; stored < tasks; stored = len(d.events) {
		w.until("more events arrive", func() bool { return len(d.events) > stored })
		reports++
	}
	if reads := tasks / maxEventsPerRead; reports > reads/2 {
		t.Errorf("%d reports for what takes %d reads", reports, reads)
	}
	w.finish()
	if len(d.events) != 2*tasks {
		t.Errorf("%d events, want %d", len(d.events), 2*tasks)
	}
}
