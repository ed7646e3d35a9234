package wire

import (
	"context"
	"io"
	"os"

	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/units"
)

// Link is the agent's way to the broker. Its methods are called concurrently,
// and return when ctx ends. A transfer has no time limit, since a file may be
// of any size, so a link over a network must notice one that has stalled.
type Link interface {
	// Exchange sends a report, and gives the broker's answer.
	Exchange(ctx context.Context, report Report) (Orders, error)
	// Download gives an input of a lease, from an offset on.
	Download(ctx context.Context, tag Tag, checksum string, from units.Bytes) (io.ReadCloser, error)
	// Upload sends an output of a lease. It may be repeated.
	Upload(ctx context.Context, tag Tag, checksum string, file *os.File) error
	// Session gives the line to the user of a session that the orders list.
	Session(id SessionID) channel.Line
}

// NewsLink is a link on which an agent with nothing to say need not keep asking for orders.
type NewsLink interface {
	Link
	// AwaitNews gives the site's latest [Orders.News], once that is other than after, or a few seconds have passed.
	AwaitNews(ctx context.Context, after int64) (int64, error)
}

// News is how the answer of AwaitNews travels.
type News struct {
	Latest int64 `json:"latest"`
}
