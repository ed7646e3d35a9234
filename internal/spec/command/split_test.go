package command

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
)

func wantError(t *testing.T, input any, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%q: got the error %v, want one with %q", input, err, want)
	}
}

func TestSplitAgreesWithSh(t *testing.T) {
	for _, text := range []string{
		"./sieve  --from\t1 --to=2",
		`a 'b c' "d e" f\ g`,
		`'' "" a''b`,
		`"it's" 'say "hi"' it\'s`,
		`"a\"b" "a\\b" "a\nb" 'a\nb' "\$x"`,
		`'|' ">" \; "a && b"`,
		"a \\\n  b \"c\\\nd\" 'e\nf'",
		"a#b # a comment",
		"é {a} {{a}}",
	} {
		out, err := exec.Command("sh", "-c", `printf '%s\0' `+text).Output()
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		want := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
		if got, err := Split(text); !slices.Equal(got, want) || err != nil {
			t.Errorf("%q: got %q, %v; sh gives %q", text, got, err, want)
		}
	}
}

func TestSplitExpandsNothingAndKeepsANameWhole(t *testing.T) {
	for text, want := range map[string][]string{
		"echo $HOME ~ *.txt":         {"echo", "$HOME", "~", "*.txt"},
		"run --n={{ max iter }} b":   {"run", "--n={{ max iter }}", "b"},
		"run {{time (s)}}":           {"run", "{{time (s)}}"},
		"run {{{{ a }}":              {"run", "{{{{", "a", "}}"},
		"\n# first\nrun a\n# last\n": {"run", "a"},
	} {
		if got, err := Split(text); !slices.Equal(got, want) || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestWhatNeedsAShellPointsToScript(t *testing.T) {
	for _, text := range []string{"a | b", "a > out", "a 2>&1", "a<in", "a && b", "a; b", "a &", "a $(b)", "a `b`", "N=1 a", "a\nb"} {
		_, err := Split(text)
		wantError(t, text, err, "use script")
	}
}

func TestSplitRefusesAnOpenQuote(t *testing.T) {
	for _, text := range []string{`echo it's`, `echo "a`, `echo "a\"`} {
		_, err := Split(text)
		wantError(t, text, err, "is not closed")
	}
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{`a 'b c' "d\"e" f\ g`, "a {{ b }} {{{{ # c", "a \\\n b", `a\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := Split("run " + shellescape.Quote(text)); !slices.Equal(got, []string{"run", text}) || err != nil {
			t.Errorf("%q in quotes gives %q, %v", text, got, err)
		}
		if words, err := Split(text); err == nil && len(strings.Join(words, " ")) > len(text) {
			t.Errorf("%q grows to %q", text, words)
		}
	})
}
