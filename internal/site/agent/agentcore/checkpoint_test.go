package agentcore

import (
	"testing"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
)

func TestAnEventNamesItsCheckpointOnlyOnceTheBrokerHasIt(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	w.fault = func(action Action) fault {
		if upload, is := action.(Upload); is && upload.Checksum == "saved1" {
			return fault{err: errInjected}
		}
		return fault{}
	}
	d := w.buy(2)
	d.saves = true
	w.finish()
	if cut, whole := d.events[1], d.events[3]; cut.Checkpoint != (wire.Checkpoint{}) || whole.Checkpoint.Checksum != "saved2" || !d.files["saved2"] {
		t.Errorf("the outcomes are %+v and %+v, and the broker has %v", cut, whole, d.files)
	}
}
