package units

import (
	"strings"
	"testing"
)

func wantError(t *testing.T, text string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%q: got the error %v, want one with %q", text, err, want)
	}
}

func TestParseBytesCountsAsBatchManagersDo(t *testing.T) {
	for text, want := range map[string]Bytes{
		"2G": 2 * GiB, "2GB": 2 * GiB, "2GiB": 2 * GiB, " 2 gi ": 2 * GiB,
		"512M": 512 * MiB, "1.5T": 1536 * GiB, ".5k": 512, "010K": 10 * KiB,
		"100B": 100, "0G": 0, "0.0001K": 1, "1P": MaxBytes,
	} {
		if got, err := ParseBytes(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestParseBytesSaysWhatToWrite(t *testing.T) {
	for text, want := range map[string]string{
		"2048":                  "no unit; write it like 2048M",
		"":                      "not a size",
		"-2G":                   "not a size",
		"1,5G":                  "1.5T",
		"2 gallons":             "not a size",
		"1025T":                 "limit of 1 PiB",
		"99999999999999999999P": "limit of 1 PiB",
	} {
		_, err := ParseBytes(text)
		wantError(t, text, err, want)
	}
}

func TestBytesString(t *testing.T) {
	for size, want := range map[Bytes]string{
		0: "0 B", 1023: "1023 B", KiB: "1 KiB", 1536 * KiB: "1.5 MiB", GiB - 1: "1 GiB", -2 * GiB: "-2 GiB",
	} {
		if got := size.String(); got != want {
			t.Errorf("%d: got %q, want %q", size, got, want)
		}
	}
}

func FuzzParseBytes(f *testing.F) {
	for _, seed := range []string{"2G", "1.5 MiB", ".5k", "1P", "7b", "1e3M"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		size, err := ParseBytes(text)
		if err != nil {
			return
		}
		again, err := ParseBytes(size.String())
		if size < 0 || size > MaxBytes || err != nil || max(again-size, size-again) > size/19 {
			t.Errorf("%q is %d, and %q is %d, %v", text, size, size, again, err)
		}
	})
}
