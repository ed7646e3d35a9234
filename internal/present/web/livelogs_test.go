package web

import (
	"context"
	"errors"
	"strings"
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
		problem := func(token string, task int) string {
			return logs.read(t.Context(), options, followedAttempt{token: token, task: task}).Problem
		}
		for task := range followersPerToken {
			problem("ours", task)
		}
		if known, extra, other := problem("ours", 0), problem("ours", 99), problem("theirs", 0); known != "away" || !strings.Contains(extra, "limit") || other != "away" {
			t.Errorf("a followed task says %q, one more %q, and another user's %q", known, extra, other)
		}
		time.Sleep(followerIdleTime + time.Second)
		before := tries.Load()
		time.Sleep(time.Minute)
		if tries.Load() != before || before <= followersPerToken+1 || problem("ours", 99) != "away" {
			t.Errorf("they tried %d times while watched, and %d in all", before, tries.Load())
		}
		time.Sleep(followerIdleTime)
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
