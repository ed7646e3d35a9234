package attempt

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestAnInteractiveTaskDoesNotWaitLongForItsUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, began := &Attempt{runner: &Runner{gpus: [][]string{nil}}}, time.Now()
		if err := a.stayForUser(); !isTaskFailure(err) || time.Since(began) != api.SessionTimeout {
			t.Errorf("after %v it ends with %v", time.Since(began), err)
		}
	})
}
