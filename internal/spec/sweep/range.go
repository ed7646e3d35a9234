package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/lazy"
)

const (
	maxWidth = 64
	// maxDecimals is as many digits as 64 bits always hold.
	maxDecimals   = 18
	numberPattern = `([+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d{1,2})?)`
)

var (
	wholeRange = lazy.Regexp(`^\s*` + numberPattern + `\s*\.\.\s*` + numberPattern + `(?:(?:\s*\.\.\s*|\s+step\s+)` + numberPattern + `)?\s*$`)
	rangeStart = lazy.Regexp(`^\s*[+-]?\.?\d[\d.,_eE+-]*\s*\.\.`)
)

// IsRange reports whether text is meant as a range, well written or not.
func IsRange(text string) bool { return rangeStart().MatchString(text) }

// ParseRange reads numbers from one end to the other, both included: "1..100", "5..-5", "001..100" with its zeros,
// and "0..100..5" or "0.1..0.5 step 0.1" with a step. Each has as many decimals as the start or the step.
func ParseRange(text string) (api.Range, error) {
	match := wholeRange().FindStringSubmatch(text)
	switch {
	case match == nil || strings.Contains(text, "..."):
		return api.Range{}, fmt.Errorf("%.80q is not a range; write it like 1..100, 0..100 step 5 or 0.1..0.5 step 0.1, with decimal points", text)
	case match[3] == "" && strings.ContainsAny(match[1]+match[2], ".eE"):
		return api.Range{}, fmt.Errorf("%.80q is not a range of whole numbers, so it needs a step, as in 0.1..0.5 step 0.1", text)
	}
	stepText := cmp.Or(match[3], "1")
	decimals := max(decimalsOf(match[1]), decimalsOf(stepText))
	if decimals > maxDecimals {
		return api.Range{}, fmt.Errorf("%.80q has more than the limit of %d decimals", text, maxDecimals)
	}
	from, to, step := shifted(match[1], decimals), shifted(match[2], decimals), shifted(stepText, decimals)
	switch {
	case from == nil || to == nil || step == nil:
		return api.Range{}, fmt.Errorf("%.80q has a number above the limit of 64 bits", text)
	case step.Sign() == 0 || step.Sign() < 0 && from.Cmp(to) < 0:
		return api.Range{}, fmt.Errorf("%q never reaches its end; give a step above 0", text)
	case step.Sign() > 0 && from.Cmp(to) > 0:
		step.Neg(step)
	}
	steps := new(big.Rat).Sub(to, from)
	if steps.Quo(steps, step).Cmp(big.NewRat(MaxTasks, 1)) >= 0 {
		return api.Range{}, fmt.Errorf("with %q, %w", text, ErrTooManyTasks)
	}
	r := api.Range{From: from.Num().Int64(), Step: step.Num().Int64(), Count: int(wholePart(steps).Int64()) + 1, Decimals: decimals}
	r.Width = max(paddedWidth(match[1]), paddedWidth(match[2]))
	return r, checkRange(r)
}

// decimalsOf counts the digits that a number has after its point, once its exponent is written out.
func decimalsOf(number string) int {
	digits, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	_, fraction, _ := strings.Cut(digits, ".")
	shift, _ := strconv.Atoi(exponent) // zero if there is none
	return max(len(fraction)-shift, 0)
}

// shifted gives a number with its point moved to the right, or nil if it is then too large. No binary fraction
// comes into it, so 0.1 stays exact.
func shifted(number string, places int) *big.Rat {
	if len(number) > 2*maxWidth {
		return nil
	}
	value, _ := new(big.Rat).SetString(number)
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil)
	if !wholePart(value.Mul(value, new(big.Rat).SetInt(power))).IsInt64() {
		return nil
	}
	return value
}

func wholePart(value *big.Rat) *big.Int { return new(big.Int).Quo(value.Num(), value.Denom()) }

// formatInRange writes out the number at a position of a range. A search does that for millions, so it does without fmt.
func formatInRange(r *api.Range, position int) string {
	var digitsSpace, textSpace [maxWidth + maxDecimals + 2]byte
	digits, text := strconv.AppendInt(digitsSpace[:0], r.From+r.Step*int64(position), 10), textSpace[:0]
	if digits[0] == '-' {
		digits, text = digits[1:], append(text, '-')
	}
	// There is always a digit before the point.
	for range max(r.Width-len(text), 1) + r.Decimals - len(digits) {
		text = append(text, '0')
	}
	text = append(text, digits...)
	if r.Decimals > 0 {
		text = slices.Insert(text, len(text)-r.Decimals, '.')
	}
	return string(text)
}

// paddedWidth gives the length, up to its point, of a number that has leading zeros, and else 0.
func paddedWidth(number string) int {
	number = number[:strings.IndexAny(number+".", ".eE")]
	if digits := strings.TrimLeft(number, "+-"); len(digits) > 1 && digits[0] == '0' {
		return len(strings.TrimPrefix(number, "+"))
	}
	return 0
}

func checkRange(r api.Range) error {
	last := big.NewInt(int64(r.Count - 1))
	last.Mul(last, big.NewInt(r.Step)).Add(last, big.NewInt(r.From))
	switch {
	case r.Step == 0 && r.Count > 1:
		return errors.New("the range has a step of 0")
	case r.Width < 0 || r.Width > maxWidth:
		return fmt.Errorf("the range is padded to %d digits; the limit is %d", r.Width, maxWidth)
	case r.Decimals < 0 || r.Decimals > maxDecimals:
		return fmt.Errorf("the range has %d decimals; the limit is %d", r.Decimals, maxDecimals)
	case !last.IsInt64():
		return errors.New("the range ends above the limit of 64 bits")
	}
	return nil
}
