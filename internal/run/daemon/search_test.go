package daemon

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/poll"
	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func scored(task wire.Task) wire.Event {
	return wire.Event{Kind: wire.EventSucceeded, Result: api.Result{"score": json.RawMessage(strconv.Itoa(task.Index * 7919 % 1009))}}
}

// searchAll pages through a search of application 1, and names the tasks that it finds.
func (b *running) searchAll(token, query string) (names []string) {
	for after, more := 0, true; more; more = after != 0 {
		found := ask[api.TaskMatches](b, token, fmt.Sprint("GET /v1/applications/1/tasks/search?limit=70&after=", after, "&", query), nil)
		for _, page := range found.Stages {
			for _, task := range page.Tasks {
				names = append(names, fmt.Sprint(task.Stage, "/", task.Index))
			}
		}
		if after = found.Next; after == 0 && found.Matches != len(names) {
			names = append(names, fmt.Sprint("a count of ", found.Matches))
		}
	}
	return names
}

func (b *running) allTasks(token string) (tasks []api.Task) {
	for after, more := 0, true; more; more = after != 0 {
		page := ask[api.TaskPage](b, token, fmt.Sprint("GET /v1/applications/1/tasks?limit=1000&after=", after), nil)
		tasks, after = append(tasks, page.Tasks...), page.Next
	}
	return tasks
}

// searchesAgree waits until each search finds what a look at every task does. Tasks may move on meanwhile, but an index that is out of date stays wrong.
func (b *running) searchesAgree(token, when string) {
	b.Helper()
	type check struct {
		keeps func(api.Task) bool
		key   func(api.Task) int
	}
	failedWith := func(task api.Task, reason string) bool { return task.State == api.TaskFailed && task.Reason == reason }
	checks := map[string]check{
		"":                     {},
		"sort=-task":           {key: func(t api.Task) int { return -t.Index }},
		"sort=-attempts":       {key: func(t api.Task) int { return -t.Attempts }},
		"sort=-n":              {key: func(t api.Task) int { return -t.Index }},
		"site=site-1":          {keeps: func(t api.Task) bool { return t.Site == "site-1" }},
		"stage=second&q=1":     {keeps: func(t api.Task) bool { return t.Stage == "second" && strings.Contains(t.Values[0], "1") }},
		"q=n%3D20&state=done":  {keeps: func(t api.Task) bool { return t.Index == 20 && t.State == api.TaskDone }},
		"tasks=first/9-12&q=0": {keeps: func(t api.Task) bool { return t.Stage == "first" && t.Index == 10 }},
		"sort=result.score": {key: func(t api.Task) int {
			score, _ := strconv.Atoi(cmp.Or(string(t.Result["score"]), "9999"))
			return score
		}},
		"sort=state": {key: func(t api.Task) int { return strings.Index("failed running waiting cancelled done", string(t.State)) }},
	}
	if ask[api.Status](b, token, "GET /v1/applications/1", nil).Tasks.Done == 0 {
		delete(checks, "sort=result.score")
	}
	for _, state := range api.TaskStates() {
		checks["state="+string(state)] = check{keeps: func(t api.Task) bool { return t.State == state || state == api.TaskCancelled && t.Cancelled }}
	}
	listFailures := func() []api.Failure {
		return ask[api.Explanation](b, token, "GET /v1/applications/1/explanation", nil).Failures
	}
	failures := listFailures()
	checks["other_causes=true"] = check{keeps: func(t api.Task) bool {
		return t.State == api.TaskFailed && !slices.ContainsFunc(failures, func(f api.Failure) bool { return f.Stage == t.Stage && f.Reason == t.Reason })
	}}
	for _, f := range failures {
		checks["stage="+f.Stage+"&cause="+url.QueryEscape(f.Reason)] = check{keeps: func(t api.Task) bool { return t.Stage == f.Stage && failedWith(t, f.Reason) }}
	}
	for query, c := range checks {
		poll.Until(b, fmt.Sprintf("%s, the right tasks for %q", when, query), 50*time.Millisecond, func() bool {
			failures = listFailures()
			tasks := slices.DeleteFunc(b.allTasks(token), func(t api.Task) bool { return c.keeps != nil && !c.keeps(t) })
			if c.key != nil {
				slices.SortStableFunc(tasks, func(a, b api.Task) int { return cmp.Or(cmp.Compare(a.Stage, b.Stage), c.key(a)-c.key(b)) })
			}
			return slices.EqualFunc(tasks, b.searchAll(token, query), func(t api.Task, name string) bool { return name == fmt.Sprint(t.Stage, "/", t.Index) })
		})
	}
}

func TestSearchesFollowTheTasksThroughFailuresCancelsAndRetries(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { testSearches(t, "") })
	t.Run("mysql", func(t *testing.T) { testSearches(t, mysqltest.Database(t)) })
}

func testSearches(t *testing.T, db string) {
	broker := start(t, db)
	user := broker.member("lab")
	var mended atomic.Bool
	broker.startAgentsThatEnd(2, func(task wire.Task) wire.Event {
		if task.Index > 20 && task.Index%4 == 0 && !mended.Load() {
			return wire.Event{Kind: wire.EventFailed, ExitCode: 1, Reason: fmt.Sprint("cause & ", task.Index%15)}
		}
		return scored(task)
	})
	first, second := sweepOf(100).Application.Stage, sweepOf(100).Application.Stage
	first.MaxFailures, second.MaxFailures = new(100), new(100)
	stages := []api.NamedStage{{Name: "first", Stage: first}, {Name: "second", Stage: second, Each: "first"}}
	ask[api.Status](broker, user, "POST /v1/applications", api.Submission{Application: api.Application{Name: "two", Stages: stages}})
	agreeAtRest := func(when string) {
		poll.Until(t, "the end", 50*time.Millisecond, func() bool {
			broker.searchAll(user, "sort=-result.score") // Fills the index while the tasks move on.
			return ask[api.Status](broker, user, "GET /v1/applications/1", nil).AtRest()
		})
		broker.searchesAgree(user, when)
	}
	poll.Until(t, "a result", 50*time.Millisecond, func() bool {
		return ask[api.Status](broker, user, "GET /v1/applications/1", nil).Tasks.Done > 0
	})
	agreeAtRest("after the run")
	if others := broker.searchAll(user, "other_causes=true"); len(others) == 0 {
		t.Error("no cause is left out of the failures")
	}
	mended.Store(true)
	ask[api.TaskChange](broker, user, "POST /v1/applications/1/tasks/retry", api.TaskList{Tasks: []string{"first/24,28"}})
	agreeAtRest("after a retry of two")
	ask[api.Status](broker, user, "POST /v1/applications/1/retry", api.Resumption{})
	agreeAtRest("after a retry of all")
}

func TestSearchesFindTasksThatRunWaitOrAreCancelled(t *testing.T) {
	t.Parallel()
	broker := start(t, "")
	user := broker.member("lab")
	broker.startAgent(&instantAgent{
		running: broker, token: broker.token(api.RoleSite, "site-1").Secret, pace: func() int { return 0 },
		report: wire.Report{Stamp: wire.Stamp{Incarnation: "1"}, Catalogue: catalogue(coresEach)},
	}, 0)
	stage := sweepOf(60).Application.Stage
	stage.Estimate *= 3600
	stages := []api.NamedStage{{Name: "first", Stage: stage}, {Name: "second", Stage: stage, After: []string{"first"}}}
	ask[api.Status](broker, user, "POST /v1/applications", api.Submission{Application: api.Application{Name: "two", Stages: stages}})
	poll.Until(t, "a running task", 50*time.Millisecond, func() bool { return len(broker.searchAll(user, "state=running")) > 0 })
	broker.searchesAgree(user, "while it runs")
	ask[api.TaskChange](broker, user, "POST /v1/applications/1/tasks/cancel", api.TaskList{Tasks: []string{"first/1,58-60"}})
	broker.searchesAgree(user, "after a cancel of some")
	ask[api.TaskChange](broker, user, "POST /v1/applications/1/tasks/retry", api.TaskList{Tasks: []string{"first/59"}})
	broker.searchesAgree(user, "after a retry of one")
	ask[api.Status](broker, user, "POST /v1/applications/1/cancel", nil)
	broker.searchesAgree(user, "after a cancel of all")

	for query, want := range map[string]string{"sort=runtme": `did you mean \"runtime\"`, "stage=frist": `did you mean \"first\"`, "limit=1001": "needs brief"} {
		if status, answer, _ := broker.send(user, "GET /v1/applications/1/tasks/search?"+query, nil); status != 400 || !strings.Contains(string(answer), want) {
			t.Errorf("%s: %d %s", query, status, answer)
		}
	}
}

func TestASearchOfApplicationsKeepsToTheCallersOwn(t *testing.T) {
	t.Parallel()
	broker := start(t, "")
	ours, theirs := broker.member("ours"), broker.member("theirs")
	ask[wire.Orders](broker, broker.token(api.RoleSite, "lyon").Secret, "POST /v1/agent/reports", wire.Report{Stamp: wire.Stamp{Incarnation: "1", Sequence: 1}, Catalogue: catalogue(1)})
	for i, name := range []string{"liver", "Zebra", "Liver scan", "apple", "liver of theirs"} {
		submission := sweepOf(1)
		submission.Application.Name = name
		ask[api.Status](broker, []string{ours, theirs}[i/4], "POST /v1/applications", submission)
	}
	ask[api.Status](broker, ours, "POST /v1/applications/2/cancel", nil)
	for _, c := range []struct{ token, query, want string }{
		{ours, "", "[4 3 2 1]: 4 of 4 [ours]"},
		{ours, "q=LIVER", "[3 1]: 2 of 4 [ours]"},
		{ours, "q=4", "[4]: 1 of 4 [ours]"},
		{ours, "state=cancelled", "[2]: 1 of 4 [ours]"},
		{ours, "sort=name&after=1&limit=2", "[1 3]: 4 of 4 [ours]"},
		{ours, "after=9", "[]: 4 of 4 [ours]"},
		{ours, "account=theirs", "[]: 0 of 4 [ours]"},
		{broker.admin, "account=theirs", "[5]: 1 of 5 [ours theirs]"},
	} {
		found := ask[api.ApplicationMatches](broker, c.token, "GET /v1/applications/search?"+c.query, nil)
		var ids []string
		for _, status := range found.Applications {
			ids = append(ids, status.ID)
		}
		if got := fmt.Sprint(ids, ": ", found.Matches, " of ", found.Total, " ", found.Accounts); got != c.want {
			t.Errorf("%q gave %s, want %s", c.query, got, c.want)
		}
	}
}
