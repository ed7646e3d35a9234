package daemon

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestAStatusIsHeldBackForAsLongAsAsked(t *testing.T) {
	broker := start(t, "")
	user := broker.member("lab")
	stops := broker.startAgentsThatEnd(1, nil)
	stops[0]()
	ask[api.Status](broker, user, "POST /v1/applications", sweepOf(10))
	began := time.Now()
	if status := ask[api.Status](broker, user, "GET /v1/applications/1?wait_ms=100", nil); status.AtRest() || time.Since(began) < 100*time.Millisecond {
		t.Errorf("after %s the answer is %+v", time.Since(began), status)
	}
	if code, answer, err := broker.send(user, "GET /v1/applications/1?wait_ms=2001", nil); err != nil || code/100 != 4 {
		t.Errorf("too long a wait gives %d %s, %v", code, answer, err)
	}
}
