package units

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestParseBandwidth(t *testing.T) {
	for text, want := range map[string]Bandwidth{
		"1500MB/s": 1500 * MBps, " 1.5 GB/s ": 1500 * MBps, "1500mb/s": 1500 * MBps, "3G/s": 3000 * MBps, "2MiB/s": 2 << 20, "10 kB / sec": 10_000,
	} {
		got, err := ParseBandwidth(text)
		if again, _ := ParseBandwidth(got.String()); got != want || err != nil || again.String() != got.String() {
			t.Errorf("%q gives %d (%s), %v", text, got, got, err)
		}
	}
	for text, want := range map[string]string{
		"1500": "no unit", "1500MB": "not a rate", "10Gb/s": "bits", "100Mbps": "bits", "1,5GB/s": "not a rate", "-1MB/s": "not a rate", "0MB/s": "not a rate", "9999TB/s": "limit",
	} {
		if _, err := ParseBandwidth(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestParseThreshold(t *testing.T) {
	if got, err := ParseThreshold("1.20"); got != 1.2 || err != nil {
		t.Error(got, err)
	}
	for _, text := range []string{"0", "0.9", "1,2", "20%", "NaN", "-1", "1e9", "5000", ""} {
		if _, err := ParseThreshold(text); err == nil {
			t.Errorf("%q passes", text)
		}
	}
}

func TestAllowedDemandIsTheLargestWithinTheThreshold(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 1000 {
		node, threshold := 1+Bandwidth(random.Int64N(int64(MaxBandwidth))>>random.IntN(40)), Slowdown(100+random.IntN(300))/100
		if allowed := node.Allows(threshold); node.Penalty(allowed) > threshold || node.Penalty(allowed+1) <= threshold {
			t.Fatal(node, threshold, allowed)
		}
	}
}
