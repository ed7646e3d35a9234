package core

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// openRun is an open application, with one watcher for all its tasks.
type openRun struct {
	*harness
	id ApplicationID
}

func newOpenRun(t *testing.T, app api.Application, sites ...*scriptedSite) openRun {
	h := newHarness(t, sites...)
	app.Open = true
	return openRun{h, h.submit(app)}
}

func (r openRun) add(count int, task api.NewTask) {
	r.t.Helper()
	task.Command = []string{"work"}
	_, err := r.AddTasks(r.now, r.id, api.TaskBatch{Key: fmt.Sprint(r.statusOf(r.id).Tasks.Total), Watcher: "w", Tasks: slices.Repeat([]api.NewTask{task}, count)})
	r.must(err)
}

// watchUntil keeps watching all the tasks while time passes.
func (r openRun) watchUntil(holds func(api.Status) bool) api.Status {
	r.t.Helper()
	return r.until(r.id, func(status api.Status) bool {
		_, err := r.Watch(r.now, r.id, "w", taskset.Upto(sweep.MaxTasks))
		r.must(err)
		return holds(status)
	})
}

func allEnded(status api.Status) bool { return status.Tasks.Unfinished() == 0 }

func noLease(status api.Status) bool { return status.OpenLeases == 0 }

func TestAWatchHasNewsOnlyOfItsOwnTasksAndCountsThoseThatRun(t *testing.T) {
	r := newOpenRun(t, api.Application{}, newSite("s", 1, 1))
	r.tasksTake(time.Minute)
	r.add(3, api.NewTask{Cores: 4})
	r.watchUntil(func(status api.Status) bool { return status.Tasks.Done == 1 && status.Tasks.Running == 1 })
	for i, want := range []struct {
		news    bool
		running int
	}{{true, 0}, {false, 1}, {false, 0}} {
		task := taskset.Range(i+1, i+1)
		watched, err := r.Watch(r.now, r.id, "w", task)
		r.must(err)
		if news := r.HasNews(r.id, task); news != want.news || watched.Running != want.running {
			t.Errorf("task %d: news is %t and %d run, want %+v", i+1, news, watched.Running, want)
		}
	}
}

func TestTasksThatComeOneByOneShareALeaseThatThenLeaves(t *testing.T) {
	r := newOpenRun(t, api.Application{}, newSite("s", 2, 1))
	r.tasksTake(2 * time.Second)
	r.failWhen(func(_ string, task wire.Task) bool { return task.Index <= 6 })
	for range 10 {
		r.add(1, api.NewTask{})
		r.watchUntil(allEnded)
		r.wait(5 * time.Second)
	}
	last := r.now
	status := r.until(r.id, noLease)
	if len(r.leases()) != 1 || r.now.Sub(last) > 30*time.Second || !status.Open || status.Tasks.Done != 4 {
		t.Errorf("%d leases, the last for %s after the last task: %+v", len(r.leases()), r.now.Sub(last), status)
	}
	if kept := len(r.applications[0].stages[0].intake.tasks); kept != 6 {
		t.Errorf("%d tasks are in memory, want only the failed ones", kept)
	}
	r.must(r.Close(r.now, r.id))
	r.finish(r.id, api.Failed)
	// Nobody watches what a retry runs, also after a restart.
	r.tasksTake(2 * time.Minute)
	r.resume(Resumption{ID: r.id, Retry: true})
	r.until(r.id, running)
	r.restart()
	r.finish(r.id, api.Done)
}

func TestEachAddedTaskGetsWhatItAskedFor(t *testing.T) {
	site := newSite("s", 1, 1)
	site.offer().NodeSize = units.Resources{Cores: 4, Memory: 16 * units.GiB, GPUs: 1}
	r := newOpenRun(t, api.Application{}, site)
	asked := []api.NewTask{{Cores: 1}, {Cores: 4}, {Cores: 1, Memory: 8 * units.GiB}, {Cores: 2, GPUs: 1}, {Cores: 1, Memory: units.GiB}}
	for range 3 {
		for _, task := range asked {
			r.add(1, task)
		}
	}
	r.watchUntil(running)
	r.restart()
	r.watchUntil(allEnded)
	r.wantAttempts(Succeeded, 15)
	for _, attempt := range r.store.attempts {
		task, got := asked[(attempt.Task-1)%len(asked)], r.store.leases[attempt.Lease].Shape.Resources
		if got.Cores != task.Cores || got.GPUs != task.GPUs || got.Memory < task.Memory {
			t.Errorf("task %d asked for %+v, and got %+v", attempt.Task, task, got)
		}
	}
	_, err := r.AddTasks(r.now, r.id, api.TaskBatch{Tasks: []api.NewTask{{}, {GPUs: 2}}})
	r.wantRefusal(err, api.CodeInvalid)
	if total := r.statusOf(r.id).Tasks.Total; total != 15 {
		t.Errorf("a refused batch has left %d tasks", total)
	}
}

func TestAStreamOfShortTasksTakesFewLeasesAtTheCheaperSite(t *testing.T) {
	r := newOpenRun(t, api.Application{}, newSite("dear", 50, 3), newSite("thrifty", 50, 1))
	r.tasksTake(2 * time.Second)
	for range 20 {
		r.add(10, api.NewTask{})
		r.step()
	}
	status := r.watchUntil(allEnded)
	if len(r.leases()) > 20 || len(status.Sites) != 1 || status.Sites[0].Name != "thrifty" {
		t.Errorf("%d leases, at %+v", len(r.leases()), status.Sites)
	}
}

func TestLongTasksAllRunAtOnceAndLeaveNoWideLeaseBehind(t *testing.T) {
	r := newOpenRun(t, api.Application{}, newSite("s", 10, 1))
	r.script = func(_ string, task wire.Task) (time.Duration, wire.EventKind) {
		return time.Duration(1+task.Index/40*9) * 5 * time.Minute, wire.EventSucceeded
	}
	began := r.now
	r.add(40, api.NewTask{})
	r.watchUntil(func(s api.Status) bool { return s.Tasks.Running == 40 })
	if took := r.now.Sub(began); took > time.Minute {
		t.Errorf("the last task started after %s", took)
	}
	r.watchUntil(allEnded)
	r.must(r.Close(r.now, r.id))
	// The work is 245 core-minutes.
	r.wantCredits("spent", r.finish(r.id, api.Done).Spent, 245, 420)
}

func TestAnOpenApplicationWaitsForMoneyAndGoesOnAfterAnAmendment(t *testing.T) {
	r := newOpenRun(t, api.Application{Budget: budget(5)}, newSite("s", 2, 1))
	r.add(10, api.NewTask{Estimate: units.Seconds(time.Minute)})
	status := r.watchUntil(func(s api.Status) bool { return s.State == api.OutOfBudget })
	if status.Tasks.Done < 3 || !status.Open {
		t.Errorf("out of money: %+v", status)
	}
	r.restart()
	r.must(r.Amend(r.now, r.id, api.Amendment{Budget: budget(30)}))
	if status = r.watchUntil(allEnded); status.Tasks.Done != 10 {
		t.Errorf("after the amendment: %+v", status)
	}
}

func TestTasksAreCancelledWhenTheirWatcherIsGone(t *testing.T) {
	for name, leave := range map[string]func(openRun) (time.Duration, time.Duration){
		"silence": func(openRun) (time.Duration, time.Duration) { return 25 * time.Second, 40 * time.Second },
		"a hang-up": func(r openRun) (time.Duration, time.Duration) {
			r.HangUp(r.now, r.id, "w")
			return 3 * time.Second, 10 * time.Second
		},
		"a restart": func(r openRun) (time.Duration, time.Duration) {
			r.now = r.now.Add(time.Minute)
			r.restart()
			return 25 * time.Second, 40 * time.Second
		},
	} {
		r := newOpenRun(t, api.Application{}, newSite("s", 1, 1))
		r.tasksTake(time.Hour)
		r.add(6, api.NewTask{})
		r.watchUntil(running)
		least, most := leave(r)
		left := r.now
		status := r.until(r.id, allEnded)
		if took := r.now.Sub(left); took < least || took > most || status.Tasks.Failed != 6 || !status.Open {
			t.Errorf("%s after %s: %+v", took, name, status)
		}
		if r.until(r.id, noLease); r.now.Sub(left) > time.Minute || r.Lingers() {
			t.Errorf("after %s, it cost money for %s", name, r.now.Sub(left))
		}
	}
}

func TestATaskThatNoClusterTakesFailsAloneWithTheCause(t *testing.T) {
	site := newSite("s", 2, 1)
	site.rule = func(terms wire.Terms) string {
		if terms.Program.Resources.Cores > 1 {
			return "one core a job"
		}
		return ""
	}
	r := newOpenRun(t, api.Application{}, site)
	r.add(1, api.NewTask{Cores: 2})
	r.add(1, api.NewTask{})
	if status := r.watchUntil(allEnded); status.Tasks.Done != 1 || !status.Open {
		t.Errorf("it stands at %+v", status)
	}
	r.wantText(r.applications[0].DescribeTask(1, 0, nil, nil, false).Reason, "one core a job")

	app := r.applications[0]
	app.recountFailures()
	if reason := app.DescribeTask(1, 0, nil, nil, false).Reason; len(app.Failures) != 1 || app.Failures[0].Reason != reason {
		t.Errorf("counted again, its failures are %+v, and not %q", app.Failures, reason)
	}
}

func TestATaskThatIsStuckInAQueueGoesToAnotherSite(t *testing.T) {
	cheap := newSite("cheap", 1, 1)
	r := newOpenRun(t, api.Application{}, cheap, newSite("dear", 1, 3))
	r.add(1, api.NewTask{})
	r.step()
	// Others take the node before the lease gets there.
	cheap.offer().Nodes = nil
	if status := r.watchUntil(allEnded); status.Tasks.Done != 1 || status.Sites[0].Name != "dear" {
		t.Errorf("it stands at %+v", status)
	}
}

func TestALeaseThatStandsByLeavesAtOnceForATaskThatNeedsItsCores(t *testing.T) {
	r := newOpenRun(t, api.Application{}, newSite("s", 1, 1))
	r.tasksTake(time.Second)
	r.add(1, api.NewTask{})
	r.watchUntil(allEnded)
	began := r.now
	r.add(1, api.NewTask{Cores: 4})
	if r.watchUntil(allEnded); r.now.Sub(began) >= builtinStandby {
		t.Errorf("the wide task took %s", r.now.Sub(began))
	}
}

func TestTasksThatWereHandedOutAheadDoNotWaitBehindALongOne(t *testing.T) {
	r := newOpenRun(t, api.Application{}, newSite("s", 2, 1))
	r.tasksTake(time.Second)
	r.add(1, api.NewTask{})
	r.watchUntil(allEnded)
	lease := r.applications[0].leases[0]
	lease.stage.backlog(lease.Request).runtime = time.Millisecond
	r.tasksTake(time.Hour)
	began := r.now
	r.add(8, api.NewTask{})
	if len(lease.Assignments) < 2 {
		t.Fatalf("a lease of very short tasks has only %d", len(lease.Assignments))
	}
	if r.watchUntil(func(s api.Status) bool { return s.Tasks.Running == 8 }); r.now.Sub(began) > time.Minute {
		t.Errorf("the last task started after %s", r.now.Sub(began))
	}
}

func TestAnOpenApplicationOnAUsersOwnMachineTakesTurnsAndEndsWithoutItsBroker(t *testing.T) {
	h, own := newOwnMachine(t)
	h.Serving = false
	r := openRun{h, h.submit(api.Application{Budget: budget(10_000), Stage: api.Stage{Open: true}}, own)}
	r.tasksTake(5 * time.Second)
	r.add(2000, api.NewTask{})
	r.watchUntil(func(s api.Status) bool { return s.Tasks.Done > 50 })
	if timeout := r.leases()[0].HeartbeatTimeout; timeout == 0 || timeout > time.Minute {
		t.Errorf("its workers would go on for %s without the broker", timeout)
	}
	short := tasks(2)
	short.Estimate = units.Seconds(5 * time.Second)
	other := r.submit(api.Application{Stage: short}, own)
	if status := r.watchUntil(func(api.Status) bool { return r.statusOf(other).State == api.Done }); status.Tasks.Done > 500 {
		t.Errorf("the other run had to wait for %d tasks", status.Tasks.Done)
	}
}
