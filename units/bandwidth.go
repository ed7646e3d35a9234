package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Bandwidth is a rate in bytes a second.
type Bandwidth int64

const (
	// MBps is a million bytes a second.
	MBps Bandwidth = 1e6
	// MaxBandwidth is the largest rate that is accepted as input. A million times as much does not overflow.
	MaxBandwidth = 8e6 * MBps
)

var (
	rateInBits   = lazyRegexp(`([kKMGT]i?b|(?i:bits?))\s*/\s*s(ec)?$|bps$`)
	rateWithUnit = lazyRegexp(`^` + unsigned + `\s*(?:b|([kmgt])(i?)b?)\s*/\s*s(?:ec)?$`)
)

// ParseBandwidth reads a rate above zero, such as "1500MB/s". As STREAM and data
// sheets do, it counts in powers of 1000; MiB/s and GiB/s count in powers of 1024.
func ParseBandwidth(text string) (Bandwidth, error) {
	rate := strings.TrimSpace(text)
	match := rateWithUnit().FindStringSubmatch(strings.ToLower(rate))
	switch {
	case bareNumber().MatchString(rate):
		return 0, fmt.Errorf("%q has no unit; write it like %sMB/s or %sGB/s", text, rate, rate)
	case rateInBits().MatchString(rate):
		return 0, fmt.Errorf("%.40q looks like bits; divide by 8, and write it like 100MB/s", text)
	case match == nil:
		return 0, fmt.Errorf("%.40q is not a rate; write it like 100MB/s or 1.5GB/s", text)
	}
	unit, base := 1.0, 1000.0
	if match[3] != "" {
		base = 1024
	}
	if prefix := match[2]; prefix != "" {
		unit = math.Pow(base, float64(1+strings.Index("kmgt", prefix)))
	}
	bytes, ok := scale(match[1], int64(unit), int64(MaxBandwidth))
	switch {
	case !ok:
		return 0, fmt.Errorf("%q is above the limit of %s", text, MaxBandwidth)
	case bytes == 0:
		return 0, fmt.Errorf("%q is not a rate at all; give more, or remove the line", text)
	}
	return Bandwidth(bytes), nil
}

// String gives the rate to four digits, such as "800 MB/s" or "1.935 GB/s".
func (b Bandwidth) String() string {
	amount, unit := float64(b), "B/s"
	for _, larger := range []string{"kB/s", "MB/s", "GB/s", "TB/s"} {
		if math.Abs(amount) < 999.95 {
			break
		}
		amount, unit = amount/1000, larger
	}
	return strconv.FormatFloat(amount, 'g', 4, 64) + " " + unit
}

// Penalty is how much a node of bandwidth b slows its processes under a demand. An unknown b slows nothing.
func (b Bandwidth) Penalty(demand Bandwidth) Slowdown {
	if b == 0 {
		return 1
	}
	return max(1, Slowdown(demand)/Slowdown(b))
}

// Allows is the largest demand whose Penalty is within a threshold. It is unlimited if b is unknown
// or there is no threshold.
func (b Bandwidth) Allows(threshold Slowdown) Bandwidth {
	if b == 0 || threshold == 0 {
		return math.MaxInt64
	}
	demand := Bandwidth(math.Round(float64(b) * float64(threshold)))
	if b.Penalty(demand) > threshold {
		demand--
	}
	return demand
}
