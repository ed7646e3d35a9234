package lazy

import (
	"regexp"
	"sync"
)

// Regexp is like [regexp.MustCompile], but compiles the expression when it is first needed.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
