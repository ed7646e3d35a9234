package sites

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/units"
)

// checked makes a parser that checks text and keeps it unchanged.
func checked(check func(string) error) func(string) (string, error) {
	return func(text string) (string, error) { return text, check(text) }
}

// parseProperties takes an expression that is written over several lines too.
func parseProperties(text string) (string, error) {
	text = strings.ReplaceAll(strings.TrimSpace(text), "\n", " ")
	return text, checkWord(text)
}

func (n names) parse(text string) (string, error) { return text, n.claim(text) }

func (f file) parseManager(text string) (Manager, error) {
	manager := Manager(strings.ToLower(text))
	return manager, checkManager(manager, f.managers)
}

func parsePrice(text string) (units.Credits, error) {
	price, err := units.ParseCredits(text)
	return price, cmp.Or(err, checkPrice(price))
}

func parseSpeed(text string) (float64, error) {
	speed, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a number; write it like 1 or 1.5, with a decimal point", text)
	}
	return speed, checkSpeed(speed)
}

func parseSize(text string) (units.Bytes, error) {
	size, err := units.ParseBytes(text)
	return size, cmp.Or(err, refuseZero(size, text))
}

func parseWalltime(text string) (units.Seconds, error) {
	walltime, err := units.ParseDuration(text)
	return units.Seconds(walltime), cmp.Or(err, refuseZero(walltime, text))
}

// refuseZero rejects a zero in the file, because a Grid would take it for a key that was left out.
func refuseZero[T ~int64](amount T, text string) error {
	if amount == 0 {
		return fmt.Errorf("%q would let nothing run; give more, or remove the line", text)
	}
	return nil
}

// ParseLabel reads a label, and puts it in lower case.
func ParseLabel(text string) (string, error) {
	if strings.ContainsAny(text, ", ") {
		return "", fmt.Errorf("%.64q is not one label; write a list like [ssd, avx512]", text)
	}
	return strings.ToLower(text), CheckName(text)
}
