package web

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

func TestFollowersAreLimitedAndEndWhenNobodyLooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logs liveLogs
		var tries atomic.Int64
		options := Options{Connect: func(context.Context, string, bool) (*client.Client, func(), error) {
			tries.Add(1)
			return nil, nil, errors.New("away")
		}}
		// Each follower tries again once in this time.
		following := func() int64 {
			synctest.Wait()
			before := tries.Load()
			time.Sleep(reopenPause)
			synctest.Wait()
			return tries.Load() - before
		}
		for task := range 3 * followersPerToken {
			logs.read(t.Context(), options, followedAttempt{token: "ours", task: task / 2})
		}
		if problem := logs.read(t.Context(), options, followedAttempt{token: "theirs"}).Problem; problem != "away" {
			t.Errorf("the page is told %q", problem)
		}
		if count := following(); count != followersPerToken+1 {
			t.Errorf("two users have %d followers", count)
		}
		time.Sleep(followerIdleTime)
		if count := following(); count != 0 {
			t.Errorf("%d followers go on with no page open", count)
		}
	})
}

func TestALiveLogNeverJoinsTheTwoSidesOfAGap(t *testing.T) {
	var f follower
	f.take([]api.Frame{{Start: &api.Offsets{}}, {Stream: api.Stdout, Data: []byte("one ")}, {Stream: api.Stdout, Data: []byte("two")}})
	if s := f.streams[api.Stdout]; s.end.String() != "one two" || s.skipped {
		t.Errorf("with no gap it has %q", s.end.String())
	}
	f.take([]api.Frame{{Stream: api.Stdout, Skipped: 9, Data: []byte("nine")}})
	if s := f.streams[api.Stdout]; s.end.String() != "nine" || !s.skipped {
		t.Errorf("after a gap it has %q", s.end.String())
	}
}
