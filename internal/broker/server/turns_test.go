package server

import (
	"bytes"
	"io"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/store/files"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// served sends a document that takes some time to serve. The channel gives how long it waited, or -1 if it was refused for that.
func served(t *testing.T, queue *turns, account market.Account, size units.Bytes, takes time.Duration) <-chan time.Duration {
	waited, began := make(chan time.Duration, 1), time.Now()
	request := httptest.NewRequest("POST", "/", bytes.NewReader(make([]byte, size)))
	go func() {
		err := queue.take(request, account, largeBody, func() {
			if got, err := io.Copy(io.Discard, request.Body); err != nil || units.Bytes(got) != size {
				t.Errorf("%d of %d bytes were served: %v", got, size, err)
			}
			waited <- time.Since(began)
			time.Sleep(takes)
		})
		if err == errNoTurn {
			waited <- -1
		}
	}()
	synctest.Wait()
	return waited
}

func TestLargeDocumentsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := newTurns(files.Store(t.TempDir()).Temporary)
		stalled, sender := io.Pipe()
		go queue.take(httptest.NewRequest("POST", "/", stalled), "slow", largeBody, func() {})
		_, _ = sender.Write(make([]byte, 2*units.MiB))
		defer sender.Close()

		const takes = 12 * time.Second
		steps := []struct {
			account market.Account
			size    units.Bytes
			want    time.Duration
		}{
			{"a", 6 * units.MiB, 0}, {"a", 6 * units.MiB, takes}, {"b", 9 * units.MiB, 2 * takes}, {"b", 6 * units.MiB, -1},
			{"c", units.MiB, 0}, {"c", units.MiB, 0}, {"c", units.MiB, 0}, {"c", units.MiB, 0}, {"c", units.MiB, takes}, {"c", units.KiB, 0},
		}
		var waits []<-chan time.Duration
		for _, step := range steps {
			waits = append(waits, served(t, queue, step.account, step.size, takes))
		}
		for i, step := range steps {
			if got := <-waits[i]; got != step.want {
				t.Errorf("request %d, %+v, waited %s", i+1, step, got)
			}
		}
		time.Sleep(takes)
	})
}
