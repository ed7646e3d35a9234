package store

import (
	"context"
	"database/sql"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// A transfer does not name the payer of a charge, which comes out of escrow, and has no balance. So statements and
// spending read the table of entries, which has both. It is derived from the transfers when a reader needs it. That
// costs commits nothing, keeps it out of backups, and treats a ledger from an older version like any other.

// transfersPerTransaction bounds how long a commit waits behind the making of entries.
const transfersPerTransaction = 500

func entriesTable() Table {
	return Table{Name: "entries", key: 2, Columns: []Column{
		text("account"), integer("transfer"), integer("at_ns"), integer("application"), text("site"), integer("charge"), integer("balance"),
	}}
}

// storedTransfer is a transfer with its lease's application and site, if it has a lease.
type storedTransfer struct {
	market.Transfer
	id, at      int64
	application core.ApplicationID
	site        string
}

// updateEntries makes the entries of all the transfers so far.
func (s *Store) updateEntries(ctx context.Context) error {
	const query = `SELECT COALESCE((SELECT MAX(transfer) FROM entries), 0), COALESCE((SELECT MAX(id) FROM transfers), 0)`
	var done, last int64
	err := s.db.QueryRowContext(ctx, query).Scan(&done, &last)
	for err == nil && done < last {
		err = s.write(ctx, func(tx *sql.Tx) (err error) {
			done, err = s.addEntries(ctx, tx)
			return err
		})
	}
	return err
}

// addEntries makes the entries of the next transfers, and gives the ID of the last transfer that has some.
func (s *Store) addEntries(ctx context.Context, tx *sql.Tx) (done int64, _ error) {
	if err := tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(transfer), 0) FROM entries`).Scan(&done); err != nil {
		return 0, err
	}
	transfers, err := transfersAfter(ctx, tx, done)
	if err != nil {
		return 0, err
	}
	w := entryWriter{s.rowWriter(ctx, tx, entriesTable()), map[market.Account]units.Credits{}, map[core.ApplicationID]market.Account{}}
	for i := 0; i < len(transfers); i++ {
		switch t := transfers[i]; {
		case t.Kind == market.TransferHold:
			w.enter(t.From, t, -t.Amount, 0)
		case t.Kind != market.TransferCharge:
			w.enter(t.To, t, t.Amount, 0)
		case i+1 < len(transfers) && transfers[i+1].Kind == market.TransferRelease && transfers[i+1].Lease == t.Lease:
			i++
			w.enter(t.To, t, t.Amount, 0)
			w.enter(transfers[i].To, transfers[i], transfers[i].Amount, t.Amount)
		case w.payerOf(t) == t.To:
			w.enter(t.To, t, t.Amount, t.Amount)
		default:
			// The lease used its whole hold, so nothing went back to the payer.
			w.enter(t.To, t, t.Amount, 0)
			w.enter(w.payerOf(t), t, 0, t.Amount)
		}
		done = transfers[i].id
	}
	return done, w.flush()
}

// transfersAfter reads the next transfers, and never parts a charge from the release that follows it.
func transfersAfter(ctx context.Context, tx *sql.Tx, after int64) (transfers []storedTransfer, _ error) {
	const query = `SELECT t.id, t.at_ns, t.kind, t.debited, t.credited, t.micro_credits, t.lease, COALESCE(l.application, 0), COALESCE(l.site, '')
		FROM transfers AS t LEFT JOIN leases AS l ON l.id = t.lease WHERE t.id > ? ORDER BY t.id LIMIT ?`
	err := eachRow(ctx, tx, query, []any{after, transfersPerTransaction}, func(rows *sql.Rows) error {
		var t storedTransfer
		err := rows.Scan(&t.id, &t.at, &t.Kind, &t.From, &t.To, (*int64)(&t.Amount), &t.Lease, &t.application, &t.site)
		transfers = append(transfers, t)
		return err
	})
	if len(transfers) == transfersPerTransaction && transfers[len(transfers)-1].Kind == market.TransferCharge {
		transfers = transfers[:len(transfers)-1]
	}
	return transfers, err
}

// entryWriter remembers what it has looked up. Its errors are kept for flush.
type entryWriter struct {
	*rowWriter
	balances map[market.Account]units.Credits
	payers   map[core.ApplicationID]market.Account
}

// enter records that a transfer changed an account's balance by an amount, and that the account paid a charge then.
func (w entryWriter) enter(account market.Account, t storedTransfer, amount, charge units.Credits) {
	balance, known := w.balances[account]
	if !known && w.err == nil {
		const query = `SELECT COALESCE((SELECT balance FROM entries WHERE account = ? ORDER BY transfer DESC LIMIT 1), 0)`
		w.err = w.tx.QueryRowContext(w.ctx, query, string(account)).Scan((*int64)(&balance))
	}
	w.balances[account] = balance + amount
	if t.Kind == market.TransferCharge && w.payerOf(t) != account {
		t.application = 0 // A site's owner does not learn who bought.
	}
	w.add(string(account), t.id, t.at, int64(t.application), t.site, int64(charge), int64(balance+amount))
}

func (w entryWriter) payerOf(t storedTransfer) market.Account {
	if _, known := w.payers[t.application]; !known && w.err == nil {
		var found []core.Application
		found, w.err = readRecords[core.Application](w.ctx, w.tx, `SELECT record FROM applications WHERE id = ?`, int64(t.application))
		for _, app := range found {
			w.payers[t.application] = app.Account
		}
	}
	return w.payers[t.application]
}
