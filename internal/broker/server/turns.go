package server

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// A document takes several times its size in memory while it is served, so large ones take turns.
const (
	// lightBody is the most that is served without a turn.
	lightBody = 64 * units.KiB
	// laneWidth is how many bytes of documents one lane serves at once. A larger document has its lane to itself.
	laneWidth = 8 * units.MiB
	// turnsPerAccount is how many places in the queues an account may have, which also bounds the disk that they take.
	turnsPerAccount = 4
	// longestTurnWait is well below the time after which a client gives up on a silent broker.
	longestTurnWait = 30 * time.Second
)

var errNoTurn = refuse(api.CodeRateLimited, "the broker serves large requests in turn, and is busy with others; nothing was done, so send it again")

// turns queues the large documents. Each waits on disk, so a slow sender holds up no other account.
type turns struct {
	// scratch makes a file that is gone once it is closed.
	scratch func() (*os.File, error)
	// medium is the lane of documents up to smallBody, which so never wait for a big table.
	medium, large *semaphore.Weighted
	// places has a *semaphore.Weighted for each account.
	places sync.Map
	wait   time.Duration
}

func newTurns(scratch func() (*os.File, error)) *turns {
	return &turns{scratch: scratch, medium: semaphore.NewWeighted(int64(laneWidth)), large: semaphore.NewWeighted(int64(laneWidth)), wait: longestTurnWait}
}

// take receives a request's body, and calls serve in its turn, with the body ready to be read again.
func (t *turns) take(request *http.Request, account market.Account, limit units.Bytes, serve func()) error {
	body := http.MaxBytesReader(nil, request.Body, int64(limit))
	start, err := io.ReadAll(io.LimitReader(body, int64(lightBody)+1))
	if err != nil {
		return uploadError(err)
	}
	if units.Bytes(len(start)) <= lightBody {
		request.Body = io.NopCloser(bytes.NewReader(start))
		serve()
		return nil
	}
	places, _ := t.places.LoadOrStore(account, semaphore.NewWeighted(turnsPerAccount))
	return t.holding(request.Context(), places.(*semaphore.Weighted), 1, func() error {
		file, err := t.scratch()
		if err != nil {
			return err
		}
		defer file.Close()
		size, err := io.Copy(file, io.MultiReader(bytes.NewReader(start), body))
		if err != nil {
			return uploadError(err)
		}
		lane := t.medium
		if units.Bytes(size) > smallBody {
			lane = t.large
		}
		return t.holding(request.Context(), lane, min(size, int64(laneWidth)), func() error {
			request.Body, request.ContentLength = io.NopCloser(io.NewSectionReader(file, 0, size)), size
			serve()
			return nil
		})
	})
}

// holding does some work with a part of a semaphore, unless that takes too long to get.
func (t *turns) holding(ctx context.Context, from *semaphore.Weighted, weight int64, work func() error) error {
	ctx, stop := context.WithTimeout(ctx, t.wait)
	defer stop()
	if from.Acquire(ctx, weight) != nil {
		return errNoTurn
	}
	defer from.Release(weight)
	return work()
}
