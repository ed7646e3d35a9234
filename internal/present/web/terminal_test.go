package web

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestOutputReadsAsOnATerminal(t *testing.T) {
	for output, want := range map[string]string{
		"\x1b[1;31merror\x1b[0m: no\x1b(B\x1b[m\n":               "error: no",
		" 10%\r 55%\r100%\ndone\n":                               "100%\ndone",
		"one\r\ntwo\r\n":                                         "one\ntwo",
		"copying a long name\r\x1b[Kok":                          "ok",
		"old\x1b[2K\x1b[1Gnew":                                   "new",
		"at 50%\r":                                               "at 50%",
		"spin |\b/\b-":                                           "spin -",
		"outer 1\ninner 1\x1b[A\router 2\n\rinner 9":             "outer 2\ninner 9",
		"\x1b]0;title\a\x1b]8;;file:///x\x1b\\x\x1b]8;;\x1b\\\a": "x",
		"\x1b[?25lcut in a code \x1b[3":                          "cut in a code ",
		"a\tb\x00\xffé <b>":                                      "a\tb\uFFFDé <b>",
	} {
		if got := plainText(output); got != want {
			t.Errorf("%q reads %q, want %q", output, got, want)
		}
	}
}

func TestNoOutputLeavesACodeOrGrows(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\x1b", "[", "]", "9999", "A", "B", "C", "D", "F", "G", "K", "2", "\r", "\n", "\b", "é", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		output := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		text := plainText(output)
		if utf8.RuneCountInString(text) > len(output) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
			t.Fatalf("%q reads %q", output, text)
		}
	})
}

func TestALogThatIsCutStartsAtAWholeLine(t *testing.T) {
	if got := newTaskLog("stderr", "1mred\r\nthe next line", true).Text; got != "the next line" {
		t.Errorf("it reads %q", got)
	}
	if got := newTaskLog("stderr", "one long line\n", true).Text; got != "one long line" {
		t.Errorf("its only line reads %q", got)
	}
}
