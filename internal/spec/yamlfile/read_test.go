package yamlfile

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// show writes a node on one line, with each text in <>.
func show(n *Node) string {
	var parts []string
	for _, child := range n.children {
		if n.IsMap() {
			parts = append(parts, child.Key()+"="+show(child))
		} else {
			parts = append(parts, show(child))
		}
	}
	if n.IsMap() || n.IsList() {
		return "(" + strings.Join(parts, " ") + ")"
	}
	return "<" + n.text + ">"
}

func wantError(t *testing.T, text string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.80q: got the error %v, want one with %q", text, err, want)
	}
}

func TestValuesStayAsTyped(t *testing.T) {
	for text, want := range map[string]string{
		"a: [0.10, 010, 1e3, 0x1F, 1_000, +5, .inf]":    "(a=(<0.10> <010> <1e3> <0x1F> <1_000> <+5> <.inf>))",
		"a: [no, True, null, ~, '']":                    "(a=(<no> <True> <null> <~> <>))",
		"a: 02:30:00\nb: 2027-01-15 09:00 # noon":       "(a=<02:30:00> b=<2027-01-15 09:00>)",
		"a: {n: 1..100, m: 10%}":                        "(a=(n=<1..100> m=<10%>))",
		"a: ./x --n {{n}}  \"b c\"":                     `(a=<./x --n {{n}}  "b c">)`,
		"a: [{{n}}, -{{ m }}, '{{n}}']\nb: {{n}} c":     "(a=(<{{n}}> <-{{ m }}> <{{n}}>) b=<{{n}} c>)",
		`a: ['it''s', "\té\u00e9"]`:                     "(a=(<it's> <\téé>))",
		"a: |\n  x # y\n  \tz\n\n  w\nb: >\n  c\n  d\n": "(a=<x # y\n\tz\n\nw\n> b=<c d\n>)",
		"a: |\r  x\rb: 1\r":                             "(a=<x\n> b=<1>)",
		"%YAML 1.2\n---\na: 1\n...\n":                   "(a=<1>)",
		`{"a": [1, "b"]}`:                               "(a=(<1> <b>))",
		"a: &x {n: 1, m: 2}\nb: {<<: *x, n: 3}\nc: *x":  "(a=(n=<1> m=<2>) b=(n=<3> m=<2>) c=(n=<1> m=<2>))",
	} {
		if root, err := parse("f", text); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := show(root); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestBadYAMLNamesLineCauseAndCure(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":           "f:1: the file is empty",
		"a: 1\nb: 2\na: 3":      `f:3: "a" is already set on line 1; keep one`,
		"a: 1\n---\nb: 2":       "f:3: a second document starts here",
		"a:\n\tb: 1":            "f:2: this line is indented with a tab",
		"a: 1\nb:\u00a02\nc: 3": "f:2: this line has a no-break space",
		"```yaml\na: 1\n```":    "f:1: ``` belongs to Markdown",
		"a: 1\nb: [1, 2\n":      "f:2: this is not valid YAML",
		"a: 1\nb: echo c: d":    `put in quotes the whole of a value that holds ": "`,
		"a: 1\nb: [*.json]":     `f:2: YAML takes *.json for an alias, and there is no &.json above; to mean the text, write "*.json"`,
		"b: {a: 50,000}":        `f:1: a: inside { } a comma ends a value, so "50,000" is read as two`,
		"{a: 1,000, b: 2,000}":  `f:1: a: inside { } a comma ends a value, so "1,000"`,
		"b: {memory: 1,5G}":     `f:1: memory: inside { } a comma ends a value, so "1,5G"`,
		"a: &x [*x]":            "f:1: YAML takes *x for an alias",
		"a: 1\nb: !!str 2":      `f:2: "!!str" would be a YAML tag`,
		"a: 1\nb: c\td":         "f:2: there is a tab inside a value",
		"a: 1\nb: \x1b[0m":      `f:2: "\x1b" cannot be part of a YAML file`,
	} {
		_, err := parse("f", text)
		wantError(t, text, err, want)
	}
}

func lines(count int, line func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func TestYAMLPastALimitIsRefused(t *testing.T) {
	const deep, many = "deeper than the limit of 16 levels", "limit of 100,000 values"
	for _, c := range []struct{ text, want string }{
		{"a: " + strings.Repeat("[", 10_000), deep},
		{strings.Repeat("- ", 1000) + "a", deep},
		{lines(17, func(i int) string { return strings.Repeat(" ", i) + "a:" }), "f:17: the nesting is " + deep},
		{"a0: &a0 [x, x]\n" + lines(64, func(i int) string { return fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i) }), many},
		{"a0: &a0 {x: 1}\n" + lines(64, func(i int) string { return fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}", i+1, i) }), many},
		{"a: [" + strings.Repeat("1,", maxValues+1) + "]", many},
		{"a: [&x " + strings.Repeat("x", 60_000) + strings.Repeat(", *x", 1000) + "]", "limit of 16 MiB of text"},
		{lines(maxKeys+1, func(i int) string { return fmt.Sprintf("a%d: 1", i) }), "f:1001: this map has more than the limit of 1000 keys"},
		{strings.Repeat("a", maxKeySize+1) + ": 1", "limit of 256 bytes"},
	} {
		_, err := parse("f", c.text)
		wantError(t, c.text, err, c.want)
	}
}

func FuzzParseGivesATreeOrAPlace(f *testing.F) {
	for _, seed := range []string{"a: &x {n: 1}\nb: {<<: *x}\n", "- a: |\n    x\n- [{{n}}, 'b', \"c\"]", "---\n? a\n: >-\n b\n...\n", "a:\nb: # c"} {
		f.Add(seed)
	}
	place := regexp.MustCompile(`^f:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text string) {
		root, err := parse("f", text)
		if err != nil && !place.MatchString(err.Error()) || err == nil && root.values > maxValues {
			t.Errorf("%q gives %+v, %v", text, root, err)
		}
	})
}
