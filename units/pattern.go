package units

import (
	"regexp"
	"sync"
)

// lazyRegexp compiles an expression when it is first needed, so that it does not slow every start of a program.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
