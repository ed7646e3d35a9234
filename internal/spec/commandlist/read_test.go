package commandlist

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEachLineIsACommandHoweverItIsTyped(t *testing.T) {
	for text, want := range map[string][]string{
		"#!/bin/sh\n\n  a 1  \n\t# it's a note\nb # it's b": {"a 1", "b # it's b"},
		"a\rb\r\x1a":                           {"a", "b"},
		"a\n\ufeffb":                           {"a", "b"},
		"a \\\n   --x 1 \\\n   --y\nb":         {"a --x 1 --y", "b"},
		"a\\\n  1\nlo\\\nng":                   {"a  1", "long"},
		"a \"x \\\n y\"":                       {`a "x  y"`},
		"a | # sorted\n  b &&\n  c\nd":         {"a | b && c", "d"},
		"a \\\\\nb # \\\nc":                    {`a \\`, `b # \`, "c"},
		"a > log 2>&1 &\nb & # too\nwait\n":    {"a > log 2>&1", "b"},
		"a '&'\nb \\|\nc x#'1' $# {{n}} \\; ":  {"a '&'", `b \|`, `c x#'1' $# {{n}} \;`},
		"cd x && a\nN=1 a\nsource run.sh 1":    {"cd x && a", "N=1 a", "source run.sh 1"},
		"for i in 1 2; do a; done\n(a; b)":     {"for i in 1 2; do a; done", "(a; b)"},
		`a "$(b "it's")" $'\'' $((1<<2)) <<<x`: {`a "$(b "it's")" $'\'' $((1<<2)) <<<x`},
		"a\na":                                 {"a", "a"},
	} {
		commands, err := Parse("list", text)
		var got []string
		for _, command := range commands {
			got = append(got, command.Text)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestWhatWouldRunWrongIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"# only this\n":                      "list has no command",
		"a\necho it's\necho it's":            "list:2: a closing ' is missing",
		"a $(b\nc)":                          "list:1: a closing ) is missing",
		"a \\ \n --x":                        `list:1: there is a space after the last \`,
		"a\nb \\\n":                          "list:2: the command goes on",
		"a \\\n# --x \\\n --y":               "list:1: the command goes on",
		"a &&":                               "list:1: the command goes on",
		"for i in 1 2; do\n a\ndone":         `list:3: each line runs alone, in a shell of its own, so "done"`,
		"cat <<E\nx\nE":                      "list:1: each line runs alone, in a shell of its own, so <<",
		"cd data\na":                         `"cd data" would do nothing`,
		"a\nmodule load gcc":                 "list:2: each line runs alone",
		"N=\"1 2\"\na $N":                    "would do nothing",
		"source venv/bin/activate\na":        "would do nothing",
		"a &\nwait\nb":                       "list:2: the lines run in any order",
		"#!/bin/sh\n#SBATCH -n 1\na":         "list:2: this is a batch script",
		strings.Repeat("a\n", maxCommands+1): "1,000,000 commands",
		"a “x y”":                            "U+201D",
		"a\u00a01":                           "U+00A0",
		strings.Repeat("long \\\n", 100_000): "longer than the limit of 64 KiB",
	} {
		if _, err := Parse("list", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestTheQuickCountNeverPassesTheTrueOne(t *testing.T) {
	const text = "a \\\n b\n\n# c\nd | # e\nf &&\ng # h\ni &\nwait\n"
	if commands, err := Parse("list", text); err != nil || len(commands) != 3 || surelyEnded(text) != 2 {
		t.Errorf("%d of %v, %v", surelyEnded(text), commands, err)
	}
}

func TestTheProgramsOfACommandAreFound(t *testing.T) {
	commands, err := Parse("list", "\nN=1 './my sim' -n 2 >out | python3 fit.py && ./b")
	if got, want := fmt.Sprintf("%q", commands[0].Programs()), `[["./my sim" "-n" "2"] ["python3" "fit.py"] ["./b"]]`; got != want || err != nil || commands[0].Line != 2 {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a \\\n b | # c\n d &\nwait", "a \"$(b 'c')\" `d` $'\\''", "&", "\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		commands, _ := Parse("list", text)
		for _, command := range commands {
			if command.Text == "" || strings.ContainsAny(command.Text, "\r\n") {
				t.Errorf("%q has the command %q", text, command.Text)
			}
		}
	})
}
