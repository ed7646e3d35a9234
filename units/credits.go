package units

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strings"
)

// Credits is an amount of money, in whole millionths of a credit.
// In JSON it is a number of credits with at most six decimals.
type Credits int64

const (
	MicroCredit Credits = 1
	Credit      Credits = 1_000_000
	// MaxCredits is the largest amount that is accepted as input.
	MaxCredits = 1_000_000_000 * Credit
)

var decimalNumber = lazyRegexp(`^[+-]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][+-]?\d{1,2})?$`)

// ParseCredits reads an amount such as "12.5", from zero to MaxCredits.
func ParseCredits(text string) (Credits, error) {
	amount, err := parseSignedCredits(strings.TrimSpace(text))
	switch {
	case err != nil:
		return 0, err
	case amount < 0:
		return 0, fmt.Errorf("%q is negative; credits start at 0", text)
	case amount > MaxCredits:
		return 0, fmt.Errorf("%q is above the limit of %s credits", text, MaxCredits)
	}
	return amount, nil
}

func parseSignedCredits(text string) (Credits, error) {
	if !decimalNumber().MatchString(text) {
		return 0, fmt.Errorf("%q is not a number of credits; write it like 1200 or 0.5, with a decimal point", text)
	}
	micro, _ := new(big.Rat).SetString(text)
	micro.Mul(micro, big.NewRat(int64(Credit), 1))
	switch {
	case !micro.IsInt():
		return 0, fmt.Errorf("%q has more than six decimals; the smallest amount is 0.000001", text)
	case !micro.Num().IsInt64():
		return 0, fmt.Errorf("%q is above the limit of %s credits", text, MaxCredits)
	}
	return Credits(micro.Num().Int64()), nil
}

// String gives the exact amount, without trailing zeros.
func (c Credits) String() string {
	exact := big.NewRat(int64(c), int64(Credit)).FloatString(6)
	return strings.TrimSuffix(strings.TrimRight(exact, "0"), ".")
}

// Float gives the amount in credits, for planning and plotting.
func (c Credits) Float() float64 { return float64(c) / float64(Credit) }

// Share gives c x part / whole, rounded down, without overflow on the way.
// All three must not be negative. A result past the range of Credits saturates.
func (c Credits) Share(part, whole int64) Credits {
	high, low := bits.Mul64(uint64(c), uint64(part))
	if high >= uint64(whole) {
		return math.MaxInt64
	}
	quotient, _ := bits.Div64(high, low, uint64(whole))
	return Credits(min(quotient, math.MaxInt64))
}

func (c Credits) MarshalJSON() ([]byte, error) { return []byte(c.String()), nil }

func (c *Credits) UnmarshalJSON(text []byte) (err error) {
	if string(text) != "null" {
		*c, err = parseSignedCredits(string(text))
	}
	return err
}
