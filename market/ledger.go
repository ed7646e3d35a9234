package market

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// Account names a balance in the ledger.
type Account string

const (
	// Mint issues all money. Its balance is the negative of what is in circulation.
	Mint Account = "@mint"
	// Escrow keeps the money of every open hold.
	Escrow Account = "@escrow"
)

// LeaseID numbers a lease. A lease has one hold and one settlement.
type LeaseID int64

// Hold is money set aside for a lease.
type Hold struct {
	Lease  LeaseID
	Payer  Account
	Amount units.Credits
}

// Transfer is one entry of the ledger: it debits one account and credits another.
type Transfer struct {
	Kind     TransferKind
	From, To Account
	Amount   units.Credits
	// Lease is zero for an issue or a refill.
	Lease LeaseID
}

// TransferKind says why money moved.
type TransferKind string

const (
	TransferIssue   TransferKind = "issue"
	TransferRefill  TransferKind = "refill"
	TransferHold    TransferKind = "hold"
	TransferCharge  TransferKind = "charge"
	TransferRelease TransferKind = "release"
)

// ErrOverdraft is a hold that its payer's balance does not cover.
var ErrOverdraft = errors.New("the account cannot cover the hold")

// Ledger keeps balances by double entry. A call that fails changes nothing.
type Ledger struct {
	balances map[Account]units.Credits
	holds    map[LeaseID]Hold
	unsaved  []Transfer
}

// NewLedger opens a ledger on stored balances and open holds. Both may be nil.
func NewLedger(balances map[Account]units.Credits, holds []Hold) *Ledger {
	l := &Ledger{balances: map[Account]units.Credits{}, holds: map[LeaseID]Hold{}}
	maps.Copy(l.balances, balances)
	for _, hold := range holds {
		l.holds[hold.Lease] = hold
	}
	return l
}

// Balance gives what an account can still spend; its holds are already taken off.
func (l *Ledger) Balance(account Account) units.Credits { return l.balances[account] }

// Open makes an account with no money, unless it exists. A transfer opens its accounts too.
func (l *Ledger) Open(account Account) { l.balances[account] += 0 }

// Has reports whether an account exists.
func (l *Ledger) Has(account Account) bool {
	_, exists := l.balances[account]
	return exists
}

// Accounts lists all accounts, sorted by name.
func (l *Ledger) Accounts() []Account { return slices.Sorted(maps.Keys(l.balances)) }

// Held adds up an account's open holds.
func (l *Ledger) Held(payer Account) (held units.Credits) {
	for _, hold := range l.holds {
		if hold.Payer == payer {
			held += hold.Amount
		}
	}
	return held
}

// Issue makes new money for an account.
func (l *Ledger) Issue(to Account, amount units.Credits) error {
	if amount < 0 || l.balances[Mint]-amount > l.balances[Mint] {
		return fmt.Errorf("cannot issue %s credits", amount)
	}
	l.post(Transfer{Kind: TransferIssue, From: Mint, To: to, Amount: amount})
	return nil
}

// Refill issues money until an account's balance and holds add up to level. It reports whether it
// issued any.
func (l *Ledger) Refill(account Account, level units.Credits) bool {
	lack := level - l.balances[account] - l.Held(account)
	if lack <= 0 || l.balances[Mint]-lack > l.balances[Mint] {
		return false
	}
	l.post(Transfer{Kind: TransferRefill, From: Mint, To: account, Amount: lack})
	return true
}

// Hold sets aside the largest possible price of a lease.
func (l *Ledger) Hold(hold Hold) error {
	if _, open := l.holds[hold.Lease]; open || hold.Amount < 0 {
		return fmt.Errorf("lease %d cannot hold %s credits: it has a hold, or the amount is negative", hold.Lease, hold.Amount)
	}
	if hold.Amount > l.balances[hold.Payer] {
		return fmt.Errorf("%w: %s has %s credits, and lease %d needs %s",
			ErrOverdraft, hold.Payer, l.balances[hold.Payer], hold.Lease, hold.Amount)
	}
	l.holds[hold.Lease] = hold
	l.post(Transfer{Kind: TransferHold, From: hold.Payer, To: Escrow, Amount: hold.Amount, Lease: hold.Lease})
	return nil
}

// TopUp adds to an open hold.
func (l *Ledger) TopUp(lease LeaseID, amount units.Credits) error {
	hold, open := l.holds[lease]
	if !open || amount < 0 || amount > l.balances[hold.Payer] {
		return fmt.Errorf("%w: lease %d cannot hold %s credits more", ErrOverdraft, lease, amount)
	}
	hold.Amount += amount
	l.holds[lease] = hold
	l.post(Transfer{Kind: TransferHold, From: hold.Payer, To: Escrow, Amount: amount, Lease: lease})
	return nil
}

// Settle pays a lease's charge out of its hold, and returns the rest to the payer.
func (l *Ledger) Settle(lease LeaseID, payee Account, charge units.Credits) error {
	hold, open := l.holds[lease]
	if !open {
		return fmt.Errorf("lease %d has no open hold: a lease is settled once", lease)
	}
	if charge < 0 || charge > hold.Amount {
		return fmt.Errorf("lease %d cannot be charged %s credits on a hold of %s", lease, charge, hold.Amount)
	}
	delete(l.holds, lease)
	l.post(Transfer{Kind: TransferCharge, From: Escrow, To: payee, Amount: charge, Lease: lease})
	l.post(Transfer{Kind: TransferRelease, From: Escrow, To: hold.Payer, Amount: hold.Amount - charge, Lease: lease})
	return nil
}

func (l *Ledger) post(transfer Transfer) {
	if transfer.Amount == 0 {
		return
	}
	l.balances[transfer.From] -= transfer.Amount
	l.balances[transfer.To] += transfer.Amount
	l.unsaved = append(l.unsaved, transfer)
}

// TakeTransfers gives the transfers made since the last call, for storing.
func (l *Ledger) TakeTransfers() []Transfer {
	unsaved := l.unsaved
	l.unsaved = nil
	return unsaved
}

// Check reports money that is not conserved, or an overdrawn account.
func (l *Ledger) Check() error {
	var total, held units.Credits
	for _, account := range l.Accounts() {
		balance := l.balances[account]
		if balance < 0 && account != Mint {
			return fmt.Errorf("account %s is overdrawn: %s", account, balance)
		}
		total += balance
	}
	for _, hold := range l.holds {
		held += hold.Amount
	}
	if total != 0 {
		return fmt.Errorf("balances add up to %s, not to 0", total)
	}
	if held != l.balances[Escrow] {
		return fmt.Errorf("escrow has %s credits for holds of %s", l.balances[Escrow], held)
	}
	return nil
}
