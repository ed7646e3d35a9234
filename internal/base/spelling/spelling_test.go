package spelling

import (
	"slices"
	"strings"
	"testing"
)

func TestFoldIgnoresCasePaddingAndTheEncodingOfAccents(t *testing.T) {
	for _, name := range []string{"durée max", " DURÉE  Max\t", "dure\u0301e\u00a0max"} {
		if got := Fold(name); got != "durée max" {
			t.Errorf("%q: got %q", name, got)
		}
	}
}

func TestSuggestOffersOnlyWhatIsNear(t *testing.T) {
	known := []string{"budget", "inputs", "outputs", "x"}
	const all = "choose from budget, inputs, outputs, x"
	for name, want := range map[string]string{
		"Budget": "did you mean budget?",
		"bugdet": "did you mean budget?",
		"output": "did you mean outputs?",
		"input":  "did you mean inputs?",
		"y":      all,
		"colour": all,
	} {
		if got := Suggest(name, known, "%s"); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestSuggestListsEveryChoiceOrSaysHowManyThereAre(t *testing.T) {
	letters := strings.Split("abcdefghijklmnopqrstuvwxyz", "")
	if got := Suggest("unknown", letters, "%s"); !strings.HasSuffix(got, "x, y, z") {
		t.Errorf("got %q", got)
	}
	if got := Suggest("unknown", slices.Repeat(letters, 4), "%s"); got != "there are 104 to choose from, of which the first are a, b, c, d, e, f, g, h" {
		t.Errorf("got %q", got)
	}
}
