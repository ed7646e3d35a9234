package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
	"github.com/gridbroker/gridbroker/internal/transport/document"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// By default an account may take this part of the state folder's file system, up to largestDefaultStorage.
	defaultStorageShare   = 4
	largestDefaultStorage = units.TiB
	// largestReserve is kept free of what accounts send, for the database and for results. A small disk keeps a twentieth.
	largestReserve = units.GiB
	// recordSize is what the rows of one application count for.
	recordSize = units.KiB
	// A measure is trusted for this many times as long as it took, so measuring takes little of the broker's time.
	measureLifetime = 50
	// A list shows a measure for at least this long, so that a page of many accounts can ask often.
	listedLifetime = 5 * time.Second
)

// meter follows one account's storage. What the account sends is added as it comes. Outputs, which are never
// refused, and what has been removed, are found by measuring again.
type meter struct {
	sync.Mutex
	used, quota units.Bytes
	// spare is what the disk has free, beyond its reserve.
	spare units.Bytes
	// trustedUntil is when the next measure is due, and took is how long the last one took.
	trustedUntil time.Time
	took         time.Duration
	// latest is the last measure, which lists show until shownUntil.
	latest     api.QuotaUse
	shownUntil time.Time
}

func (e *Engine) meterOf(account market.Account) *meter {
	m, _ := e.meters.LoadOrStore(account, new(meter))
	return m.(*meter)
}

// SetQuota changes an account's quota.
func (e *Engine) SetQuota(ctx context.Context, account market.Account, change api.QuotaChange) (api.QuotaUse, error) {
	if err := e.do(ctx, func(c *core.Core, _ time.Time) error { return c.SetQuota(account, change) }); err != nil {
		return api.QuotaUse{}, err
	}
	return e.QuotaUse(context.WithoutCancel(ctx), account)
}

// QuotaUse measures an account's use of its quota.
func (e *Engine) QuotaUse(ctx context.Context, account market.Account) (api.QuotaUse, error) {
	if _, err := e.Account(ctx, account); err != nil && account != core.Owner {
		return api.QuotaUse{}, err
	}
	m := e.meterOf(account)
	m.Lock()
	defer m.Unlock()
	return e.measure(ctx, account, m)
}

// RecentQuotaUse gives the use of one account, or with no name of all. It measures only those that have no recent measure.
func (e *Engine) RecentQuotaUse(ctx context.Context, only market.Account) ([]api.QuotaUse, error) {
	accounts, err := e.Accounts(ctx)
	all := []api.QuotaUse{}
	for _, account := range accounts {
		if name := market.Account(account.Name); err == nil && (only == "" || name == only) {
			m := e.meterOf(name)
			m.Lock()
			if !time.Now().Before(m.shownUntil) {
				_, err = e.measure(ctx, name, m)
			}
			all = append(all, m.latest)
			m.Unlock()
		}
	}
	return all, err
}

// measure brings a locked meter up to date, and tells the core whether the account's applications must wait.
func (e *Engine) measure(ctx context.Context, account market.Account, m *meter) (use api.QuotaUse, _ error) {
	disk, free, err := e.Files.Capacity()
	if err != nil {
		return use, err
	}
	if disk == 0 {
		// Some network file systems tell no size.
		disk, free = defaultStorageShare*largestDefaultStorage, largestDefaultStorage
	}
	held, err := ask(ctx, e, func(c *core.Core, _ time.Time) (core.Holdings, error) {
		return c.Holdings(account, min(disk/defaultStorageShare, largestDefaultStorage)), nil
	})
	if err != nil {
		return use, err
	}
	began := time.Now()
	use = api.QuotaUse{Account: string(account), Quota: held.Quota, Applications: held.Unended}
	if use.Storage, err = e.storageOf(ctx, account, held); err != nil {
		return use, err
	}
	// The quicker of two measures counts, so that one stall does not put off the next for minutes.
	took := time.Since(began)
	m.trustedUntil, m.took = time.Now().Add(max(measureLifetime*min(took, m.took), time.Second)), took
	m.latest, m.shownUntil = use, m.trustedUntil.Add(listedLifetime)
	if held.Quota == nil {
		return use, nil
	}
	m.used, m.quota, m.spare = use.Storage.Total(), held.Quota.Storage, free-min(disk/20, largestReserve)
	var reason string
	if m.used > m.quota {
		reason = fmt.Sprintf("the account %s is past its storage quota of %s, so no more of its tasks start. %s", account, m.quota, storageAdvice(account))
	}
	m.latest.Waiting, err = ask(ctx, e, func(c *core.Core, _ time.Time) ([]string, error) {
		c.SetStorageFull(account, reason)
		return c.WaitingForStorage(account), nil
	})
	return m.latest, err
}

func (e *Engine) storageOf(ctx context.Context, account market.Account, held core.Holdings) (use api.StorageUse, err error) {
	tally := e.Files.Tally()
	for _, id := range held.Uncleaned {
		use.Outputs += tally.Bucket(e.Files.Outputs(id.String()))
	}
	if use.Applications, err = e.Store.AddedTasksSize(ctx, held.Open); err != nil {
		return use, err
	}
	use.Applications += units.Bytes(held.Applications) * recordSize
	for _, sum := range held.Definitions {
		use.Applications += tally.Definition(sum)
	}
	use.Uploads = tally.Bucket(e.Files.Inputs(string(account)))
	use.History, err = e.Store.HistorySize(ctx, account)
	return use, err
}

func storageAdvice(account market.Account) string {
	return fmt.Sprintf("`gridbroker account quota` shows what takes the space. Once you have fetched your results, `gridbroker clean --older-than 0s` frees "+
		"ended applications and unused uploads; an admin raises the quota with `gridbroker account quota %s --storage SIZE`", account)
}

// measureIfDue reports whether it has measured a locked meter.
func (e *Engine) measureIfDue(ctx context.Context, account market.Account, m *meter) (bool, error) {
	if time.Now().Before(m.trustedUntil) {
		return false, nil
	}
	_, err := e.measure(ctx, account, m)
	return err == nil, err
}

// claimStorage counts what an account is about to store, or refuses it. The state folder's owner has no quota.
func (e *Engine) claimStorage(ctx context.Context, account market.Account, size units.Bytes) error {
	if account == core.Owner {
		return nil
	}
	m := e.meterOf(account)
	m.Lock()
	defer m.Unlock()
	switch _, err := e.measureIfDue(ctx, account, m); {
	case err != nil:
		return err
	case size > m.quota-m.used:
		return &api.Error{Code: api.CodeOverQuota, Message: fmt.Sprintf("this does not fit in the storage quota of the account %s, which is %s. %s", account, m.quota, storageAdvice(account))}
	case size > m.spare:
		return &api.Error{Code: api.CodeOverQuota, Message: "the broker's disk is nearly full, and what is left is kept for results; `gridbroker clean` frees space, and an admin can clean for all accounts"}
	}
	m.used, m.spare = m.used+size, m.spare-size
	return nil
}

// claimRecords is claimStorage for what is stored as JSON.
func (e *Engine) claimRecords(ctx context.Context, account market.Account, records any) error {
	if account == core.Owner {
		return nil
	}
	text, err := document.Encode(records)
	if err != nil {
		return err
	}
	return e.claimStorage(ctx, account, units.Bytes(text.Len()))
}

// returnStorage undoes a claim for what was not stored after all.
func (e *Engine) returnStorage(account market.Account, size units.Bytes) {
	m := e.meterOf(account)
	m.Lock()
	defer m.Unlock()
	m.used, m.spare = m.used-size, m.spare+size
}

// Upload stores an input, or the rest of one from an offset, within the account's quota.
func (e *Engine) Upload(ctx context.Context, account market.Account, checksum string, from units.Bytes, content io.Reader) error {
	claim := func(size units.Bytes) error { return e.claimStorage(ctx, account, size) }
	if err := claim(files.LeastFileSize); err != nil {
		return err
	}
	bucket, metered := e.Files.Inputs(string(account)), &meteredReader{Reader: content, claim: claim, claimed: files.LeastFileSize}
	err := bucket.Continue(checksum, from, metered)
	refusal, _ := errors.AsType[*api.Error](err)
	if refused := refusal != nil && refusal.Code == api.CodeOverQuota; refused || errors.Is(err, files.ErrMismatch) {
		// The start of a file that does not fit would keep out the smaller ones that do.
		bucket.DropPartial(checksum)
		e.returnStorage(account, metered.claimed)
	}
	return err
}

// meteredReader claims storage as it is read, since a sender need not say how much will come.
type meteredReader struct {
	io.Reader
	claim         func(units.Bytes) error
	read, claimed units.Bytes
}

func (r *meteredReader) Read(buffer []byte) (int, error) {
	count, err := r.Reader.Read(buffer)
	r.read += units.Bytes(count)
	if r.read > r.claimed {
		if err := r.claim(r.read - r.claimed); err != nil {
			return 0, err
		}
		r.claimed = r.read
	}
	return count, err
}

// remeasure finds what a cleaning has freed, so that the next request and the applications that wait can use it.
func (e *Engine) remeasure(ctx context.Context, only market.Account) (err error) {
	for key := range e.meters.Range {
		if account := key.(market.Account); account != core.Owner && (only == "" || account == only) {
			_, failure := e.QuotaUse(ctx, account)
			err = cmp.Or(err, failure)
		}
	}
	return err
}

// noteActivity has an account's storage measured soon, as its tasks may have left outputs.
func (e *Engine) noteActivity(account market.Account) {
	if account != core.Owner {
		e.active.Store(account, true)
	}
}

// watchStorage measures the accounts that have been active, until ctx ends.
func (e *Engine) watchStorage(ctx context.Context) {
	for ticks := time.Tick(tickInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		for key := range e.active.Range {
			account := key.(market.Account)
			e.active.Delete(account)
			m := e.meterOf(account)
			m.Lock()
			if measured, _ := e.measureIfDue(ctx, account, m); !measured {
				e.noteActivity(account)
			}
			m.Unlock()
		}
	}
}
