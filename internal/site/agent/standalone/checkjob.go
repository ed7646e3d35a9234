package standalone

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/internal/site/agent/agentloop"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// cancelTimeout is how long the local manager may take to give back the check's job.
const cancelTimeout = 90 * time.Second

func (c checker) checkJob(ctx context.Context, cluster sites.Cluster, spool string) {
	site := only(c.site, cluster)
	// Its job is confined if the accounts' jobs are, which tries the nodes.
	if !(agentcore.Confinement{}).Needed(site) {
		c.trusted = checkAccount
	}
	site.Spool, site.Allow = spool, []string{checkAccount}
	// A person is waiting, and the check is short, so polls do not slow down.
	pace := agentloop.PaceFor(site.Manager, false)
	pace.QuietPoll = pace.ManagerPoll

	link, began := newCheckLink(cluster, c.Notify), time.Now()
	// The agent must outlive a Ctrl-C, to take its job back.
	agentCtx, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	go func() {
		defer end()
		link.await(ctx, agentCtx)
	}()
	if err := c.runAgent(agentCtx, site, link, pace); err != nil {
		c.Tell(Finding{"job", Failed, err.Error(), "see that the spool's file system has room, and lets programs run"})
		return
	}
	outcome := link.outcome()
	c.Tell(c.jobFinding(outcome, time.Since(began)))
	if outcome.lease.Tag != "" && outcome.lease.End == nil {
		c.Tell(Finding{"job", Failed, "the local manager has not confirmed the end of the job " + cmp.Or(outcome.lease.Job, string(link.tag)),
			"cancel it yourself if it is still in the queue"})
	}
}

// await returns when the lease has ended, and stops it first if the check ends.
func (t *checkLink) await(check, agent context.Context) {
	select {
	case <-t.over:
	case <-agent.Done():
	case <-check.Done():
		t.stop()
		t.notify("taking the job back")
		select {
		case <-t.over:
		case <-agent.Done():
		case <-time.After(cancelTimeout):
		}
	}
}

func (c checker) jobFinding(outcome checkOutcome, took time.Duration) Finding {
	lease, result := outcome.lease, outcome.result
	failed := func(detail, advice string) Finding { return Finding{"job", Failed, detail, advice} }
	switch {
	case result != nil && result.Kind == wire.EventSucceeded:
		return Finding{"job", Passed, fmt.Sprintf("it ran on %s, and took %s in all", printed(*result), units.FormatDuration(took)), ""}
	case outcome.problem != "":
		return failed(outcome.problem, "mend that, and check again")
	case outcome.stopped && lease.Started:
		return failed("the check was stopped while its job ran", "see that `setup` ends by itself, or check again with a longer --timeout")
	case outcome.stopped:
		return failed("the check was stopped before its job started: "+cmp.Or(outcome.waited, "it was not submitted yet"),
			"if the queue is only busy, check again with a longer --timeout")
	case result != nil && result.Kind == wire.EventFailed:
		return failed(strings.TrimSpace("its task failed: "+result.Reason+" "+printed(*result)), "see that `setup` leaves a PATH with the system's own programs")
	}
	detail := cmp.Or(lease.End.Detail, "its lease ended as "+string(lease.End.Cause))
	switch {
	case lease.Started && c.site.Setup != "":
		return failed(detail, "see that `setup` succeeds on a node, in `bash -l`")
	case lease.Started:
		return failed(detail, "see that the nodes can write to the spool, and that nothing kills this user's processes there")
	case lease.Job == "":
		return failed(detail, "see that the queue takes this user's jobs; an account or a QOS that it needs goes in `submit_args`")
	}
	return failed(detail, "the nodes probably cannot see the spool, or cannot run the worker in it: set `spool` to a folder "+
		"that they mount at the same path, without noexec, and use a gridbroker built for their processors")
}

// printed gives what a task wrote to its streams.
func printed(result wire.Event) string {
	var text []byte
	for _, file := range result.Files {
		text = append(text, file.Content...)
	}
	return strings.TrimSpace(string(text))
}
