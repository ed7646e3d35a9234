package builtin

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/sites/agent"
)

func TestALaterDriverResumesWhatAnEarlierLeftSuspended(t *testing.T) {
	job := submit(t, newDriver(t, 1), "sleep 600")
	order := spool.Suspension(job.Folder)
	must(t, order.Order(time.Now().Add(time.Hour)))
	order.Confirm()
	await(t, newDriver(t, 1), job, agent.JobRunning)
	if order.Stands(time.Now()) {
		t.Error("the order still stands")
	}
}
