package client

import (
	"context"
	"iter"
	"net/url"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Quote gives the best plans for a submission. It spends nothing and needs no Upload.
func (c *Client) Quote(ctx context.Context, submission api.Submission) (api.Quote, error) {
	return postRepeatable[api.Quote](ctx, c, "/quotes", submission)
}

// Requote gives the best plans for what is left of an application, as after a sample. Their costs
// include what it has spent, and their times count from now.
func (c *Client) Requote(ctx context.Context, id string) (api.Quote, error) {
	return get[api.Quote](ctx, c, applicationPath(id)+"/quote")
}

// Submit starts an application whose inputs have been uploaded. A refusal
// with api.CodeInfeasible carries the quote. With a Key it is safe to repeat.
func (c *Client) Submit(ctx context.Context, submission api.Submission) (api.Status, error) {
	if submission.Key != "" {
		return postRepeatable[api.Status](ctx, c, "/applications", submission)
	}
	return post[api.Status](ctx, c, "/applications", submission)
}

// Applications gives every application, oldest first. It stops after an error.
func (c *Client) Applications(ctx context.Context) iter.Seq2[api.Status, error] {
	return func(yield func(api.Status, error) bool) {
		for pick := (ApplicationQuery{}); ; {
			page, err := c.ApplicationPage(ctx, pick)
			if err != nil {
				yield(api.Status{}, err)
				return
			}
			for _, status := range page.Applications {
				if !yield(status, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			pick.After = page.Next
		}
	}
}

// ApplicationQuery picks a page of applications. The zero value is the oldest of all.
type ApplicationQuery struct {
	// After is the Next of the page before.
	After string
	// Limit is the most that the page may hold. Zero is the broker's default.
	Limit       int
	NewestFirst bool
	// Account lets an admin list only that account's applications.
	Account string
}

// ApplicationPage gives a page of applications.
func (c *Client) ApplicationPage(ctx context.Context, pick ApplicationQuery) (api.StatusPage, error) {
	query := url.Values{}
	setText(query, "after", pick.After)
	setNumber(query, "limit", pick.Limit)
	setSwitch(query, "newest_first", pick.NewestFirst)
	setText(query, "account", pick.Account)
	return get[api.StatusPage](ctx, c, withQuery("/applications", query))
}

// Status gives the progress and the money of an application.
func (c *Client) Status(ctx context.Context, id string) (api.Status, error) {
	return get[api.Status](ctx, c, applicationPath(id))
}

// StatusAfter gives an application's status after a pause, or as soon as it is at rest, if that is sooner.
// The broker watches for that during the last two seconds of the pause.
func (c *Client) StatusAfter(ctx context.Context, id string, pause time.Duration) (api.Status, error) {
	const longestWait = 2 * time.Second
	due, wait := time.Now().Add(pause), min(max(pause, 0), longestWait)
	if err := sleepUntil(ctx, due.Add(-wait)); err != nil {
		return api.Status{}, err
	}
	status, err := get[api.Status](ctx, c, applicationPath(id)+"?wait_ms="+strconv.FormatInt(wait.Milliseconds(), 10))
	if err == nil && !status.AtRest() {
		err = sleepUntil(ctx, due) // A broker of an earlier version answers at once.
	}
	return status, err
}

func sleepUntil(ctx context.Context, moment time.Time) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Until(moment)):
		return nil
	}
}

// Explain says what an application is waiting for.
func (c *Client) Explain(ctx context.Context, id string) (api.Explanation, error) {
	return get[api.Explanation](ctx, c, applicationPath(id)+"/explanation")
}

// Receipt gives the bill of an application, lease by lease.
func (c *Client) Receipt(ctx context.Context, id string) (api.Receipt, error) {
	return get[api.Receipt](ctx, c, applicationPath(id)+"/receipt")
}

// TaskQuery picks a page of tasks.
type TaskQuery = api.TaskQuery

// Tasks gives a page of an application's tasks. A page that is filtered by
// state may be empty and still have a Next.
func (c *Client) Tasks(ctx context.Context, id string, pick TaskQuery) (api.TaskPage, error) {
	query := url.Values{}
	setNumber(query, "after", pick.After)
	setNumber(query, "limit", pick.Limit)
	setText(query, "state", string(pick.State))
	setSwitch(query, "brief", pick.Brief)
	for _, condition := range pick.Where {
		query.Add("where", condition)
	}
	for _, names := range pick.Names {
		query.Add("tasks", names)
	}
	return get[api.TaskPage](ctx, c, withQuery(applicationPath(id)+"/tasks", query))
}

// Resume goes on with an application that is paused or out of budget. After a sample, it buys the rest.
func (c *Client) Resume(ctx context.Context, id string, resumption api.Resumption) (api.Status, error) {
	return post[api.Status](ctx, c, applicationPath(id)+"/resume", resumption)
}

// Retry is Resume, with the failed tasks run again.
func (c *Client) Retry(ctx context.Context, id string, resumption api.Resumption) (api.Status, error) {
	return post[api.Status](ctx, c, applicationPath(id)+"/retry", resumption)
}

// Changes compares an application, as its files are now, with what a retry would run. Its inputs need not be uploaded.
func (c *Client) Changes(ctx context.Context, id string, now api.Application) (api.Changes, error) {
	return postRepeatable[api.Changes](ctx, c, applicationPath(id)+"/changes", now)
}

// Amend changes the budget or the deadline of an application.
func (c *Client) Amend(ctx context.Context, id string, amendment api.Amendment) (api.Status, error) {
	return post[api.Status](ctx, c, applicationPath(id)+"/amend", amendment)
}

// Cancel stops an application. Its leases may still be open when Cancel returns.
func (c *Client) Cancel(ctx context.Context, id string) (api.Status, error) {
	return post[api.Status](ctx, c, applicationPath(id)+"/cancel", nil)
}
