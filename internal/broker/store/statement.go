package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
)

// StatementQuery picks a page of an account's entries.
type StatementQuery struct {
	Account market.Account
	// After is the ID of the entry that the page starts past.
	After       int64
	Limit       int
	NewestFirst bool
	// Application, unless it is zero, keeps only that one's entries.
	Application core.ApplicationID
	api.Days
}

// Statement gives a page of entries, and the After of the following page, or zero on the last. Days are those of a zone.
func (s *Store) Statement(ctx context.Context, q StatementQuery, zone *time.Location) (entries []api.Entry, next int64, _ error) {
	if err := s.updateEntries(ctx); err != nil {
		return nil, 0, err
	}
	limit, beyond, order := max(q.Limit, 1), ">", "ASC"
	if q.NewestFirst {
		beyond, order, q.After = "<", "DESC", cmp.Or(q.After, math.MaxInt64)
	}
	from, until := boundsOf(q.Days, zone)
	index, where, args := "", "", []any{string(q.Account), q.After, from, until}
	if q.Application != 0 {
		index, where, args = fmt.Sprintf(s.dialect.useIndex, "entries_by_application"), "AND application = ?", append(args, int64(q.Application))
	}
	query := fmt.Sprintf(`
		SELECT t.id, t.at_ns, t.kind, t.debited, t.credited, t.micro_credits, e.application, e.charge, e.balance, l.record
		FROM (
			SELECT transfer, application, charge, balance FROM entries %[1]s
			WHERE account = ? AND transfer %[2]s ? AND at_ns >= ? AND at_ns < ? %[3]s ORDER BY transfer %[4]s LIMIT ?
		) AS e
		JOIN transfers AS t ON t.id = e.transfer
		LEFT JOIN leases AS l ON l.id = t.lease
		ORDER BY e.transfer %[4]s`, index, beyond, where, order)
	entries = []api.Entry{}
	if err := eachRow(ctx, s.db, query, append(args, limit+1), func(rows *sql.Rows) error {
		entry, err := scanEntry(rows, q.Account)
		entries = append(entries, entry)
		return err
	}); err != nil {
		return nil, 0, err
	}
	if len(entries) > limit {
		return entries[:limit], entries[limit-1].ID, nil
	}
	return entries, 0, nil
}

func scanEntry(rows *sql.Rows, account market.Account) (entry api.Entry, err error) {
	var at int64
	var t market.Transfer
	var application core.ApplicationID
	var leaseRecord []byte
	if err := rows.Scan(&entry.ID, &at, &t.Kind, &t.From, &t.To, (*int64)(&t.Amount), &application, (*int64)(&entry.Charge), (*int64)(&entry.Balance), &leaseRecord); err != nil {
		return entry, err
	}
	switch account {
	case t.To:
	case t.From:
		t.Amount = -t.Amount
	default:
		// The account paid this charge with its whole hold.
		t.Kind, t.Amount = market.TransferRelease, 0
	}
	entry.At, entry.Kind, entry.Amount = time.Unix(0, at).UTC(), string(t.Kind), t.Amount
	if leaseRecord == nil {
		entry.Explanation = core.ExplainTransfer(t.Kind, nil)
		return entry, nil
	}
	var lease core.Lease
	if err := json.Unmarshal(leaseRecord, &lease); err != nil {
		return entry, err
	}
	entry.Lease, entry.Site = strconv.FormatInt(int64(lease.ID), 10), lease.Site.Name
	entry.Explanation = core.ExplainTransfer(t.Kind, &lease)
	if entry.Charge > 0 {
		entry.ChargeExplanation = core.ExplainCharge(&lease)
	}
	if application != 0 {
		entry.Application = application.String()
	}
	return entry, nil
}

// Revenue adds up what an account has been paid, by cluster.
func (s *Store) Revenue(ctx context.Context, account market.Account) ([]api.Revenue, error) {
	const query = `SELECT l.site, l.cluster, COUNT(*), SUM(t.micro_credits) FROM transfers AS t JOIN leases AS l ON l.id = t.lease
		WHERE t.credited = ? AND t.kind = ? GROUP BY l.site, l.cluster ORDER BY l.site, l.cluster`
	all := []api.Revenue{}
	err := eachRow(ctx, s.db, query, []any{string(account), string(market.TransferCharge)}, func(rows *sql.Rows) error {
		var earned api.Revenue
		err := rows.Scan(&earned.Site, &earned.Cluster, &earned.Leases, (*int64)(&earned.Amount))
		all = append(all, earned)
		return err
	})
	return all, err
}
