package batch

import (
	"strings"
	"testing"
)

// No two tags may share a place, or one lease would be given another's job.
func FuzzElement(f *testing.F) {
	for _, tag := range []string{"gb-x-0", "gb-x-99", "gb-x-1207", "gb-x-07", "gb-x", "7", "a-" + strings.Repeat("9", 30), strings.Repeat("a", 95) + "-1"} {
		f.Add(tag)
	}
	f.Fuzz(func(t *testing.T, tag string) {
		element, numbered := ElementOf(tag)
		if numbered && (element.Tag() != tag || len(element.Array) > 100 || tagForm().MatchString(element.Array)) {
			t.Errorf("%q has the place %+v, whose tag is %q", tag, element, element.Tag())
		}
	})
}
