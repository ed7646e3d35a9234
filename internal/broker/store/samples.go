package store

import (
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
// It keeps the last sample of each cluster in each step.
func (s *Store) Samples(ctx context.Context, of core.SiteID, since time.Time, step time.Duration) ([]api.Sample, error) {
	samples, latest := []api.Sample{}, map[[2]string]int{}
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
		if last, seen := latest[cluster]; seen && samples[last].At.Truncate(step).Equal(sample.At.Truncate(step)) {
			samples[last] = sample
		} else {
			latest[cluster], samples = len(samples), append(samples, sample)
		}
		return err
	})
	slices.SortStableFunc(samples, func(a, b api.Sample) int { return a.At.Compare(b.At) })
	return samples, err
}
