package slurm

import (
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
)

var (
	constraintToken = lazy.Regexp(`[\w.=:+-]+|(?s:.)`)
	featureForm     = lazy.Regexp(`^[\w.=:+-]+$`)
)

// satisfies reports whether a node with these features meets a constraint. As
// in Slurm, & and | have the same rank. Counts and brackets say nothing of one
// node alone, so they are an error.
func satisfies(features []string, constraint string) (bool, error) {
	if constraint == "" {
		return true, nil
	}
	e := evaluation{features: features, tokens: constraintToken().FindAllString(constraint, -1)}
	met := e.expression()
	if e.broken || len(e.tokens) > 0 {
		return false, fmt.Errorf("the properties %q must be features joined by & or |, with parentheses if need be, and no spaces", constraint)
	}
	return met, nil
}

type evaluation struct {
	features, tokens []string
	broken           bool
}

func (e *evaluation) expression() bool {
	for met := e.operand(); ; {
		switch {
		case e.skip("&"), e.skip(","):
			met = e.operand() && met
		case e.skip("|"):
			met = e.operand() || met
		default:
			return met
		}
	}
}

func (e *evaluation) operand() bool {
	if e.skip("(") {
		met := e.expression()
		e.broken = !e.skip(")") || e.broken
		return met
	}
	if len(e.tokens) == 0 || !featureForm().MatchString(e.tokens[0]) {
		e.broken = true
		return false
	}
	feature := e.tokens[0]
	e.tokens = e.tokens[1:]
	return slices.Contains(e.features, feature)
}

func (e *evaluation) skip(token string) bool {
	found := len(e.tokens) > 0 && e.tokens[0] == token
	if found {
		e.tokens = e.tokens[1:]
	}
	return found
}
