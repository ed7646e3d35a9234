package sites

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/units"
)

// Below minQuantum, stopping and continuing processes would take much of each turn.
const minQuantum, maxQuantum = 100 * time.Millisecond, time.Hour

var errNeedsGang = errors.New(`only gang scheduling takes turns; remove it, or set "policy: gang"`)

func (s Site) checkPolicy() error {
	if s.Policy != "" && s.Manager != Builtin {
		return errors.New("policy: it is only for the builtin manager; remove it")
	}
	_, err := oar.ParsePolicy(string(s.Policy))
	return cmp.Or(err, s.checkQuantum())
}

func (s Site) checkQuantum() error {
	switch {
	case s.Quantum == 0:
		return nil
	case s.Policy != oar.Gang:
		return errNeedsGang
	}
	return checkQuantumRange(s.Quantum.Duration())
}

func checkQuantumRange(quantum time.Duration) error {
	return checkRange("the quantum", quantum, minQuantum, maxQuantum)
}

func parsePolicy(text string) (oar.Policy, error) { return oar.ParsePolicy(strings.ToLower(text)) }

func parseQuantum(text string) (units.Seconds, error) {
	quantum, err := units.ParseDuration(text)
	return units.Seconds(quantum), cmp.Or(err, checkQuantumRange(quantum))
}
