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

// statementQuery reads at most a page from each side's index, however long the ledger is.
// Unless it is told the index, MariaDB starts at the account's first entry.
const statementQuery = `
	SELECT t.id, t.at_ns, t.kind, t.debited, t.micro_credits, l.record, a.record
	FROM (
		SELECT id FROM (SELECT id FROM transfers %[1]s WHERE debited = ? AND id %[3]s ? ORDER BY id %[4]s LIMIT ?) AS debits
		UNION
		SELECT id FROM (SELECT id FROM transfers %[2]s WHERE credited = ? AND id %[3]s ? ORDER BY id %[4]s LIMIT ?) AS credits
		ORDER BY id %[4]s LIMIT ?
	) AS page
	JOIN transfers AS t ON t.id = page.id
	LEFT JOIN leases AS l ON l.id = t.lease
	LEFT JOIN applications AS a ON a.id = l.application
	ORDER BY page.id %[4]s`

// Statement gives up to limit entries of an account's ledger, starting past the entry whose ID is after.
// Pass next as after to get the following page. On the last page, next is zero.
func (s *Store) Statement(ctx context.Context, account market.Account, after int64, limit int, newestFirst bool) (entries []api.Entry, next int64, err error) {
	limit = max(limit, 1)
	entries = []api.Entry{}
	beyond, order := ">", "ASC"
	if newestFirst {
		beyond, order, after = "<", "DESC", cmp.Or(after, math.MaxInt64)
	}
	query := fmt.Sprintf(statementQuery, fmt.Sprintf(s.dialect.useIndex, "debits"), fmt.Sprintf(s.dialect.useIndex, "credits"), beyond, order)
	args := []any{string(account), after, limit + 1, string(account), after, limit + 1, limit + 1}
	err = eachRow(ctx, s.db, query, args, func(rows *sql.Rows) error {
		entry, err := scanEntry(rows, account)
		entries = append(entries, entry)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	if len(entries) > limit {
		return entries[:limit], entries[limit-1].ID, nil
	}
	return entries, 0, nil
}

func scanEntry(rows *sql.Rows, account market.Account) (entry api.Entry, err error) {
	var at int64
	var debited market.Account
	var leaseRecord, appRecord []byte
	if err := rows.Scan(&entry.ID, &at, &entry.Kind, &debited, (*int64)(&entry.Amount), &leaseRecord, &appRecord); err != nil {
		return entry, err
	}
	entry.At = time.Unix(0, at).UTC()
	if debited == account {
		entry.Amount = -entry.Amount
	}
	if leaseRecord == nil {
		entry.Explanation = core.ExplainTransfer(market.TransferKind(entry.Kind), nil)
		return entry, nil
	}
	var lease core.Lease
	if err := json.Unmarshal(leaseRecord, &lease); err != nil {
		return entry, err
	}
	entry.Lease, entry.Site = strconv.FormatInt(int64(lease.ID), 10), lease.Site.Name
	entry.Explanation = core.ExplainTransfer(market.TransferKind(entry.Kind), &lease)
	var app core.Application
	if err := json.Unmarshal(appRecord, &app); err != nil {
		return entry, err
	}
	if app.Account == account {
		entry.Application = app.ID.String()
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
