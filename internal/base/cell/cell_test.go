package cell

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestGuardLeavesNumbersAndPlainText(t *testing.T) {
	for _, text := range []string{"", "-1", "-0.5", "-1e-3", "-1,5", "-.5", "+3", "-1,234.5", "-5%", " -1", "a-b", "a=b", "1;-2", "é\nx"} {
		if got := Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestGuardDisarmsFormulas(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1":        "'=1+1",
		"@SUM(A1)":    "'@SUM(A1)",
		"-1+1":        "'-1+1",
		"+cmd|x":      "'+cmd|x",
		"--flag":      "'--flag",
		"  =A1":       "'  =A1",
		"＝A1":         "'＝A1",
		"\t=A1":       "'\t'=A1",
		"-1\n+A1":     "'-1\n'+A1",
		"a;=A1;b;@x;": "a;'=A1;b;'@x;",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestGuardOnlyAddsApostrophesAndLeavesNoFormula(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("=+-@;\t\r\n \",.1eA"))).Draw(t, "text")
		guarded := Text(text)
		if strings.ReplaceAll(guarded, "'", "") != text {
			t.Fatalf("%q lost text", guarded)
		}
		pieces := strings.FieldsFunc(guarded, func(r rune) bool { return strings.ContainsRune(breaks, r) })
		for _, piece := range append(pieces, guarded) {
			if isFormula(piece) {
				t.Fatalf("%q has the formula %q", guarded, piece)
			}
		}
	})
}
