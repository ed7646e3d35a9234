package command

import (
	"slices"
	"strings"
	"testing"
)

func TestANameIsReplacedInsideItsWord(t *testing.T) {
	parameters, values := []string{"from", "Max iter", "Durée"}, []string{"1", "50", "0,5"}
	for word, want := range map[string]string{
		"{{from}}":                  "1",
		"--range={{from}}-{{from}}": "--range=1-1",
		"{{ FROM }}":                "1",
		"{{max  ITER}}":             "50",
		"{{max_iter}}":              "50",
		"{{durée}}/{{duree}}":       "0,5/0,5",
		"out{{Index}}.txt":          "out7.txt",
		"{{{from}}}":                "{1}",
		"{{{{from}}":                "{{from}}",
		`{"a":{"b":{{from}}}}`:      `{"a":{"b":1}}`,
		"":                          "",
	} {
		template, err := Compile([]string{word}, parameters)
		if got := template.Expand(7, values); !slices.Equal(got, []string{want}) || err != nil {
			t.Errorf("%q: got %q, %v; want %q", word, got, err, want)
		}
	}
}

func TestAnUnknownNameIsAnError(t *testing.T) {
	for word, want := range map[string]string{
		"{{form}}":   "{{form}} is not a parameter; did you mean {{from}}?",
		"{{colour}}": "choose from {{from}}, {{index}}, or write {{{{",
		"{{}}":       "is not a parameter",
		"{{from":     "has {{ without }}",
	} {
		_, err := Compile([]string{word}, []string{"from"})
		wantError(t, word, err, want)
	}
	_, err := Compile([]string{"{{seed}}"}, nil)
	wantError(t, "no sweep", err, "add a sweep")
}

func TestLacksListsTheNamesWithoutAParameter(t *testing.T) {
	names := Names([]string{"{{A}}-{{index}}", "{{{{b}}", "{{c}}"})
	if got := UnknownNames([]string{" a "}, names); !slices.Equal(names, []string{"A", "c"}) || !slices.Equal(got, []string{"c"}) {
		t.Errorf("the names are %q, and %q lack", names, got)
	}
}

// A value must stay data, and any text must be writable in a word.
func FuzzTemplate(f *testing.F) {
	for _, value := range []string{"a, b", `"'`, "$(touch x); `y`", "a\nb", "é", "{{index}}", "", "{{{"} {
		f.Add("-{{v}}{{{{", value)
	}
	f.Fuzz(func(t *testing.T, word, value string) {
		escaped := strings.ReplaceAll(word, "{{", "{{{{")
		template, err := Compile([]string{escaped, "<{{v}}>"}, []string{"v"})
		if got := template.Expand(1, []string{value}); !slices.Equal(got, []string{word, "<" + value + ">"}) || err != nil {
			t.Errorf("%q with %q gives %q, %v", escaped, value, got, err)
		}
		if template, err := Compile([]string{word}, []string{"v"}); err == nil {
			got := template.Expand(1, []string{value})
			if len(got) != 1 || strings.Count(got[0], value) < len(Names([]string{word})) {
				t.Errorf("%q with %q gives %q", word, value, got)
			}
		}
	})
}
