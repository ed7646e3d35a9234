package client

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

const (
	shortestPoll = 50 * time.Millisecond
	longestPoll  = 2 * time.Second
)

// Wait returns when an application has ended or is paused, and all its leases are settled.
// An application that failed is no error: see the State. With an error, such as
// the end of ctx, the status is the last one that Wait saw.
func (c *Client) Wait(ctx context.Context, id string) (api.Status, error) {
	var last api.Status
	for began, pause := time.Now(), time.Duration(0); ; {
		status, err := c.StatusAfter(ctx, id, pause)
		if err != nil {
			return last, err
		}
		if status.AtRest() {
			return status, nil
		}
		last = status
		// Ask often at first, because a broker of an earlier version does not tell of the end by itself.
		pause = min(max(time.Since(began)/100, shortestPoll), longestPoll)
	}
}

// Fetch writes the results that an application has so far to a folder, as `gridbroker fetch` does:
// results.csv, results.jsonl, receipt.json and the files of each task. Fetching again brings only
// what has changed. It refuses a folder that holds the results of another application. A file that
// was edited there is moved to the folder that the receipt's Aside names.
//
// It returns the receipt that it wrote. If some files are damaged or gone at the broker,
// it writes all the others and returns an [*IncompleteError].
func (c *Client) Fetch(ctx context.Context, id, folder string) (api.Receipt, error) {
	return results.Fetch(ctx, c, id, folder)
}

// IncompleteError tells of the files that [Client.Fetch] could not get.
type IncompleteError = results.IncompleteError
