package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// SampleRetention is how long prices and loads are kept.
const SampleRetention = 31 * 24 * time.Hour

func writeSamples(w *rowWriter, now time.Time, changes core.Changes) {
	for _, s := range changes.Samples {
		w.add(s.At.Unix(), string(s.Grid), s.Site, s.Cluster, int64(s.Price), int64(s.Cores), int64(s.BusyCores))
	}
	if len(changes.Samples) > 0 && w.err == nil {
		_, w.err = w.tx.ExecContext(w.ctx, `DELETE FROM samples WHERE at_s < ?`, now.Add(-SampleRetention).Unix())
	}
}

// Samples gives the past prices and loads of a grid, oldest first. If the ID has a name, it gives only that site's.
// Of a cluster's samples in each step, it keeps those with the highest price and the highest load, and the last.
func (s *Store) Samples(ctx context.Context, of core.SiteID, since time.Time, step time.Duration) ([]api.Sample, error) {
	samples, steps := []api.Sample{}, map[[2]string]peaks{}
	where, args := `grid = ? AND at_s >= ?`, []any{string(of.Grid), since.Unix()}
	if of.Name != "" {
		where, args = where+` AND site = ?`, append(args, of.Name)
	}
	query := `SELECT at_s, site, cluster, micro_credits, cores, busy_cores FROM samples WHERE ` + where + ` ORDER BY site, at_s`
	err := eachRow(ctx, s.db, query, args, func(rows *sql.Rows) error {
		var sample api.Sample
		var at int64
		err := rows.Scan(&at, &sample.Site, &sample.Cluster, (*int64)(&sample.Price), &sample.Cores, &sample.BusyCores)
		sample.At = time.Unix(at, 0).UTC()
		cluster := [2]string{sample.Site, sample.Cluster}
		kept, seen := steps[cluster]
		if seen && !kept.last.At.Truncate(step).Equal(sample.At.Truncate(step)) {
			samples, seen = append(samples, kept.samples()...), false
		}
		if !seen || sample.Price >= kept.price.Price {
			kept.price = sample
		}
		if !seen || sample.BusyCores*kept.load.Cores >= kept.load.BusyCores*sample.Cores {
			kept.load = sample
		}
		kept.last = sample
		steps[cluster] = kept
		return err
	})
	for _, kept := range steps {
		samples = append(samples, kept.samples()...)
	}
	slices.SortFunc(samples, func(a, b api.Sample) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Site, b.Site), cmp.Compare(a.Cluster, b.Cluster))
	})
	return slices.Compact(samples), err
}

// peaks are the samples that stand for one step of a cluster's history. They may be the same one.
type peaks struct{ price, load, last api.Sample }

func (p peaks) samples() []api.Sample { return slices.Compact([]api.Sample{p.price, p.load, p.last}) }
