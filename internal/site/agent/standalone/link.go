package standalone

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// An exchange may take exchangePatience, and eventPatience more for each
	// event, so that a backlog gets through a slow line.
	exchangeTimeout = 10 * time.Second
	timeoutPerEvent = 10 * time.Millisecond
	// remindEvery is how often the log repeats a trouble that lasts.
	remindEvery = 5 * time.Minute
)

// errNoOrders is all that the agent's shell learns: the link logs the causes itself.
var errNoOrders = errors.New("the broker sent no orders")

// link is the wire.Link over HTTP.
type link struct {
	broker remote.Endpoint
	site   string
	log    zerolog.Logger
	giveUp context.CancelCauseFunc

	// mutex is held for a whole exchange. The agent makes one at a time.
	mutex     sync.Mutex
	verified  bool
	connected bool
	// trouble is the latest that was logged, and loggedAt when.
	trouble  string
	loggedAt time.Time
}

func (l *link) Exchange(ctx context.Context, report wire.Report) (wire.Orders, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	orders, err := l.exchange(ctx, report)
	switch {
	case err == nil:
		l.logSuccess()
		return orders, nil
	case errors.Is(err, ErrToken):
		l.giveUp(fmt.Errorf("%w\n%s", err, tokenAdvice(l.site)))
	case !errors.Is(ctx.Err(), context.Canceled):
		l.logTrouble(err)
	}
	return orders, errNoOrders
}

func (l *link) exchange(ctx context.Context, report wire.Report) (wire.Orders, error) {
	patience := exchangeTimeout
	for _, lease := range report.Leases {
		patience += time.Duration(len(lease.Events)) * timeoutPerEvent
	}
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	if !l.verified {
		if err := verifyToken(ctx, l.broker, l.site); err != nil {
			return wire.Orders{}, err
		}
		l.verified = true
	}
	return remote.Call[wire.Orders](ctx, l.broker, remote.Request{Method: http.MethodPost, Path: "/agent/reports", Document: report, Repeatable: true})
}

func (l *link) AwaitNews(ctx context.Context, after int64) (int64, error) {
	news, err := remote.Get[wire.News](ctx, l.broker, fmt.Sprint("/agent/news?after=", after))
	return news.Latest, err
}

func (l *link) logSuccess() {
	if !l.connected {
		l.log.Info().Msg("connected to the broker")
	}
	l.connected, l.trouble = true, ""
}

func (l *link) logTrouble(err error) {
	level, trouble := zerolog.WarnLevel, "the broker did not take the report; trying again"
	if _, away := errors.AsType[*remote.Outage](err); away {
		trouble = "the broker cannot be reached; running leases go on, and the agent keeps trying"
	} else if api.Unauthorized(err) {
		level, trouble = zerolog.ErrorLevel, "the broker now refuses the token: "+tokenAdvice(l.site)+", and start the agent again"
	}
	if trouble != l.trouble || time.Since(l.loggedAt) > remindEvery {
		l.log.WithLevel(level).Err(err).Msg(trouble)
		l.connected, l.trouble, l.loggedAt = false, trouble, time.Now()
	}
}

func (l *link) Download(ctx context.Context, tag wire.Tag, checksum string, from units.Bytes) (io.ReadCloser, error) {
	return l.broker.Download(ctx, remote.From(filePath(tag, checksum), from))
}

func (l *link) Upload(ctx context.Context, tag wire.Tag, checksum string, file *os.File) error {
	return l.broker.UploadFile(ctx, filePath(tag, checksum), file)
}

func (l *link) Session(id wire.SessionID) channel.Line {
	return remote.Line{Endpoint: l.broker, Path: "/agent/sessions/" + url.PathEscape(string(id))}
}

func filePath(tag wire.Tag, checksum string) string {
	return "/agent/leases/" + url.PathEscape(string(tag)) + "/files/" + url.PathEscape(checksum)
}
