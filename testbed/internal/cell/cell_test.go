package cell

import "testing"

func TestTextIsNeverAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "KTH-SP2": "KTH-SP2", "-1.5": "-1.5", "=1+1": "'=1+1", "-1+A1": "'-1+A1", ` "@x`: `' "@x`, "a;=b\t+c": "a;'=b\t'+c", "＝1": "'＝1",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}
