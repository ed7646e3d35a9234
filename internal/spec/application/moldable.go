package application

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
)

const (
	// defaultSerial is Amdahl's serial part for a range of ranks that states no speed-up.
	defaultSerial = 0.05
	maxVariance   = 1000
)

var errTwoModels = errors.New("give serial for Amdahl's law, or else parallelism and variance for Downey's model")

func (f *stageFile) readRangeOfRanks(text string) error {
	from, to, _ := strings.Cut(text, "..")
	parse := yamlfile.Between(1, maxAllCores)
	least, leastErr := parse(from)
	most, mostErr := parse(to)
	f.Spread.Ranks = least
	if most != least {
		f.Spread.MaxRanks = most
	}
	return cmp.Or(leastErr, mostErr)
}

func (f *stageFile) readSpeedup(n *yamlfile.Node) error {
	speedup := &f.Spread.Speedup
	err := n.Decode(yamlfile.Keys{Readers: map[string]yamlfile.Reader{
		"serial":      yamlfile.Into(&speedup.Serial, parseFraction),
		"parallelism": yamlfile.Into(&speedup.Parallelism, parseNumber),
		"variance":    yamlfile.Into(&speedup.Variance, parseNumber),
	}})
	switch {
	case err != nil:
		return err
	case n.Has("serial") == n.Has("parallelism") || n.Has("serial") && n.Has("variance"):
		return n.Wrap(errTwoModels)
	case n.Has("parallelism"): // whose zero would otherwise mean Amdahl's law
		return n.Wrap(checkNumber("parallelism", speedup.Parallelism, 1, maxAllCores))
	}
	return nil
}

func parseNumber(text string) (float64, error) {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a number; write it like 32 or 0.05, with a decimal point", text)
	}
	return number, nil
}

// parseFraction takes 5% for 0.05.
func parseFraction(text string) (float64, error) {
	if percent, found := strings.CutSuffix(strings.TrimSpace(text), "%"); found {
		number, err := parseNumber(percent)
		return number / 100, err
	}
	return parseNumber(text)
}

func checkRangeOfRanks(stage api.Stage) error {
	least, most := stage.Spread.Ranks, stage.Spread.MaxRanks
	switch {
	case most == 0:
		return nil
	case least == 0:
		return fmt.Errorf("the range up to %d has no start; give ranks too", most)
	case most < least:
		return fmt.Errorf("%d..%d goes down; give the fewest ranks first", least, most)
	}
	widest := stage
	widest.Spread = api.Spread{Nodes: stage.Spread.Nodes, Ranks: most}
	_, err := checkSpread(widest)
	return err
}

func checkSpeedup(spread api.Spread) error {
	switch speedup := spread.Speedup; {
	case speedup == api.Speedup{}:
		return nil
	case spread.MaxRanks == 0:
		return errors.New("it is for a range of ranks, like ranks: 16..64; give one, or remove it")
	case speedup.Parallelism == 0 && speedup.Variance == 0:
		return checkNumber("serial", speedup.Serial, 0, 1)
	case speedup.Serial != 0:
		return errTwoModels
	default:
		return cmp.Or(checkNumber("parallelism", speedup.Parallelism, 1, maxAllCores), checkNumber("variance", speedup.Variance, 0, maxVariance))
	}
}

func checkNumber(name string, number, least, most float64) error {
	if least <= number && number <= most { // false for NaN
		return nil
	}
	return fmt.Errorf("%s is %v; give from %.0f to %.0f", name, number, least, most)
}
