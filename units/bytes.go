package units

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// Bytes is a size in bytes.
type Bytes int64

const (
	KiB Bytes = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

// MaxBytes is the largest size that is accepted as input.
const MaxBytes = 1024 * TiB

// unsigned matches a number such as 2, 1.5 or .5.
const unsigned = `(\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})`

var (
	bareNumber   = lazyRegexp(`^` + unsigned + `$`)
	sizeWithUnit = lazyRegexp(`^` + unsigned + `\s*(?:b|([kmgtp])i?b?)$`)
)

// ParseBytes reads a size such as "512M" or "1.5 GiB". As batch managers do,
// it counts in powers of 1024: 2G, 2GB and 2GiB are the same size.
func ParseBytes(text string) (Bytes, error) {
	size := strings.ToLower(strings.TrimSpace(text))
	if bareNumber().MatchString(size) {
		return 0, fmt.Errorf("%q has no unit; write it like %sM or %sG", text, size, size)
	}
	match := sizeWithUnit().FindStringSubmatch(size)
	if match == nil {
		return 0, fmt.Errorf("%q is not a size; write it like 512M, 2G or 1.5T", text)
	}
	unit := int64(1)
	if prefix := match[2]; prefix != "" {
		unit = int64(KiB) << (10 * strings.Index("kmgtp", prefix))
	}
	bytes, ok := scale(match[1], unit, int64(MaxBytes))
	if !ok {
		return 0, fmt.Errorf("%q is above the limit of %s", text, MaxBytes)
	}
	return Bytes(bytes), nil
}

// scale gives an unsigned decimal number times unit, rounded up so that only
// zero gives zero. It reports whether the product is within limit.
func scale(number string, unit, limit int64) (int64, bool) {
	product, _ := new(big.Rat).SetString(number)
	product.Mul(product, big.NewRat(unit, 1))
	if product.Cmp(big.NewRat(limit, 1)) > 0 {
		return 0, false
	}
	whole := new(big.Int).Quo(product.Num(), product.Denom()).Int64()
	if !product.IsInt() {
		whole++
	}
	return whole, true
}

// String gives the size to one decimal, such as "2 GiB" or "1.5 MiB".
func (b Bytes) String() string {
	amount, unit := float64(b), "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB", "PiB"} {
		if max(amount, -amount) < 1023.95 {
			break
		}
		amount, unit = amount/1024, larger
	}
	return strings.TrimSuffix(strconv.FormatFloat(amount, 'f', 1, 64), ".0") + " " + unit
}
