package agentloop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/parallel"
	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// exchangeTimeout is how long an answer may take before it counts as lost.
const exchangeTimeout = time.Minute

var errRemoved = errors.New("the lease has been removed")

func (s *shell) exchange(ctx context.Context, report wire.Report) (agentcore.Event, error) {
	ctx, stop := context.WithTimeout(ctx, exchangeTimeout)
	defer stop()
	report.Home = s.home
	orders, err := s.Link.Exchange(ctx, report)
	if err == nil {
		s.logBadEnds(report)
		s.relaySessions(&orders)
	}
	if err == nil && orders.Answers != report.Stamp {
		// The core would drop it, and wait for ever for the right one.
		err = errors.New("the broker answered another report")
	}
	return agentcore.Answered{Orders: orders}, err
}

func (s *shell) awaitNews(ctx context.Context, after int64) (agentcore.Event, error) {
	link, can := s.Link.(wire.NewsLink)
	if !can {
		return nil, errors.ErrUnsupported
	}
	ctx, stop := context.WithTimeout(ctx, exchangeTimeout)
	defer stop()
	news, err := link.AwaitNews(ctx, after)
	return agentcore.Heard{News: news}, err
}

func (s *shell) fetch(fetch agentcore.Fetch) error {
	folder := s.folders.of(fetch.Tag)
	if folder == nil {
		return errRemoved
	}
	return parallel.Transfer(folder.transfers, fetch.Checksums, func(ctx context.Context, checksum string) error {
		switch {
		case checksum == wire.AddressKey(fetch.Image):
			s.pull(folder.transfers, fetch.Image)
		case !s.folders.spool.HasInput(checksum):
			return s.download(ctx, fetch.Tag, checksum)
		}
		return nil
	})
}

func (s *shell) download(ctx context.Context, tag wire.Tag, checksum string) error {
	from := s.folders.spool.Arrived(checksum)
	content, err := s.Link.Download(ctx, tag, checksum, from)
	if err != nil {
		return err
	}
	defer content.Close()
	source := &transfer{ctx: ctx, content: content}
	err = s.folders.spool.PutInput(checksum, from, source)
	if _, ofFile := errors.AsType[*fs.PathError](err); ofFile && !source.broken {
		return fmt.Errorf("%w: %w", agentcore.ErrSpool, err)
	}
	return err
}

func (s *shell) upload(upload agentcore.Upload) error {
	folder := s.folders.of(upload.Tag)
	if folder == nil {
		return errRemoved
	}
	file, err := folder.OpenFile(upload.Checksum)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(folder.transfers, func() { file.Close() })()
	if err := s.Link.Upload(folder.transfers, upload.Tag, upload.Checksum, file); err != nil {
		return err
	}
	if upload.Cache {
		s.folders.spool.CacheOutput(file.Name(), upload.Checksum)
	}
	return nil
}

// transfer is a reader that breaks off when ctx ends, and remembers whether it failed.
type transfer struct {
	ctx     context.Context
	content io.Reader
	broken  bool
}

func (t *transfer) Read(buffer []byte) (count int, err error) {
	if err = t.ctx.Err(); err == nil {
		count, err = t.content.Read(buffer)
	}
	t.broken = err != nil && err != io.EOF
	return count, err
}
