package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
)

const maxWidth = 64

var (
	wholeRange = regexp.MustCompile(`^\s*([+-]?\d+)\s*\.\.\s*([+-]?\d+)(?:(?:\s*\.\.\s*|\s+step\s+)([+-]?\d+))?\s*$`)
	rangeStart = regexp.MustCompile(`^\s*[+-]?\.?\d[\d.,_eE+-]*\s*\.\.`)
)

// IsRange reports whether text is meant as a range, well written or not.
func IsRange(text string) bool { return rangeStart.MatchString(text) }

// ParseRange reads whole numbers from one end to the other, both included:
// "1..100", "5..-5", "001..100" with its zeros, and "0..100..5" or
// "0..100 step 5" with a step.
func ParseRange(text string) (api.Range, error) {
	match := wholeRange.FindStringSubmatch(text)
	if match == nil {
		return api.Range{}, fmt.Errorf("%q is not a range of whole numbers; write it like 1..100 or 0..100 step 5, or list the values like [0.1, 0.2]", text)
	}
	from, fromErr := strconv.ParseInt(match[1], 10, 64)
	to, toErr := strconv.ParseInt(match[2], 10, 64)
	step, stepErr := strconv.ParseInt(cmp.Or(match[3], "1"), 10, 64)
	switch {
	case errors.Join(fromErr, toErr, stepErr) != nil:
		return api.Range{}, fmt.Errorf("%q has a number above the limit of 64 bits", text)
	case step == 0 || step < 0 && from < to:
		return api.Range{}, fmt.Errorf("%q never reaches its end; give a step above 0", text)
	case step > 0 && from > to:
		step = -step
	}
	steps := new(big.Int).Sub(big.NewInt(to), big.NewInt(from))
	if steps.Quo(steps, big.NewInt(step)).Cmp(big.NewInt(MaxTasks)) >= 0 {
		return api.Range{}, fmt.Errorf("with %q, %w", text, errTooManyTasks)
	}
	r := api.Range{From: from, Step: step, Count: int(steps.Int64()) + 1, Width: max(paddedWidth(match[1]), paddedWidth(match[2]))}
	return r, checkRange(r)
}

// paddedWidth gives the length of a number that has leading zeros, and else 0.
func paddedWidth(number string) int {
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
	case !last.IsInt64():
		return errors.New("the range ends above the limit of 64 bits")
	}
	return nil
}
