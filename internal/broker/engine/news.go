package engine

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// newsWait is the longest that an agent's call for news is held. Its client takes 3 s of silence for a sign of trouble.
const newsWait = 2500 * time.Millisecond

// newsBoard tells resting agents that their orders may have changed. It is safe for concurrent use.
type newsBoard struct {
	mu     sync.Mutex
	bySite map[core.SiteID]*siteNews
}

type siteNews struct {
	// number starts at random, so that one from before a restart is not taken for the latest.
	number int64
	// changed is nil while nobody waits.
	changed chan struct{}
}

// of gives a site's news. Its caller holds mu.
func (b *newsBoard) of(site core.SiteID) *siteNews {
	if b.bySite == nil {
		b.bySite = map[core.SiteID]*siteNews{}
	}
	if b.bySite[site] == nil {
		b.bySite[site] = &siteNews{number: 1 + rand.Int64N(1<<50)}
	}
	return b.bySite[site]
}

func (b *newsBoard) latest(site core.SiteID) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.of(site).number
}

// post has news for the sites that it concerns.
func (b *newsBoard) post(concerns func(core.SiteID) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for site, news := range b.bySite {
		if !concerns(site) {
			continue
		}
		news.number++
		if news.changed != nil {
			close(news.changed)
			news.changed = nil
		}
	}
}

// await gives a site's latest news, once that is other than after, or some time has passed.
func (b *newsBoard) await(ctx context.Context, site core.SiteID, after int64) (int64, error) {
	b.mu.Lock()
	news := b.of(site)
	if news.changed == nil {
		news.changed = make(chan struct{})
	}
	number, changed := news.number, news.changed
	b.mu.Unlock()
	if number == after {
		select {
		case <-changed:
		case <-time.After(newsWait):
		case <-ctx.Done():
		}
	}
	return b.latest(site), ctx.Err()
}

// AwaitNews implements [wire.NewsLink].
func (l Link) AwaitNews(ctx context.Context, after int64) (int64, error) {
	return l.engine.news.await(ctx, l.site, after)
}

// postNews follows a commit. Any change may concern any site, except one that has made it all by its own report.
func (m *committer) postNews(changed bool) {
	now := now()
	m.news.post(func(site core.SiteID) bool {
		if len(m.batch) == 1 && m.batch[0].from == site {
			return false
		}
		return changed || m.core.HasRequestFor(now, site)
	})
}
