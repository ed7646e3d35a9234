package sweep

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

func read(t *testing.T, content string, wanted ...string) (api.Sweep, []string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadCSV(path, wanted)
}

// wantTable compares content with a header and rows, whatever the case of the header.
func wantTable(t *testing.T, content string, wanted []string, want ...[]string) {
	t.Helper()
	s, _, err := parseCSV("s.csv", content, wanted)
	for i, column := range s.Columns {
		s.Columns[i] = spelling.Fold(column)
	}
	if got := append([][]string{s.Columns}, s.Table.Unpack()...); !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("%q, with the names %q:\n got %q, %v\nwant %q", content, wanted, got, err, want)
	}
}

func wantError(t *testing.T, input string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.80q: got the error %v, want one with %q", input, err, want)
	}
}

// A saving is what a spreadsheet or a person does to a table whose delimiter is |.
type saving func(string) string

func above(lines string) saving   { return func(table string) string { return lines + table } }
func swap(pairs ...string) saving { return strings.NewReplacer(pairs...).Replace }

func TestEveryWayOfSavingGivesTheSameTasks(t *testing.T) {
	headers := []string{"seed|alpha|label", " SEED | Alpha\u00a0|  Label ", `"seed"|"alpha"|"label"`}
	layouts := []saving{
		swap(),
		swap("\n", "||\n"),
		swap("\n", "\n\n"),
		swap("\n", "\n||\n"),
		func(table string) string { return "|" + strings.ReplaceAll(table, "\n", "\n|") },
		func(table string) string { return strings.TrimSuffix(table, "\n") },
	}
	tops := []saving{
		swap(),
		above("\n||\n"),
		above("Runs\n"),
		above("Runs for the paper, second try; final\n\n"),
		above("Runs||\n||\n"),
		above("seed||\n"),
		above("# made by a script\n"),
		above(`"Final" runs` + "\n"),
		above("Author|Zoé|\nDate|2027-01-13|\n||\n"),
		above("sep=|\n"),
	}
	lineEnds := []string{"\n", "\r"}
	for _, mark := range []string{",", ";", "\t"} {
		for _, header := range headers {
			for _, layout := range layouts {
				for _, top := range tops {
					for _, lineEnd := range lineEnds {
						content := swap("|", mark, "\n", lineEnd)(top(layout(header + "\n1|0.10|Zoé\n002|-1e3|b c\n")))
						for _, wanted := range [][]string{{"seed", "label"}, {"seed"}, nil} {
							wantTable(t, content, wanted, []string{"seed", "alpha", "label"}, []string{"1", "0.10", "Zoé"}, []string{"002", "-1e3", "b c"})
						}
						if t.Failed() {
							return
						}
					}
				}
			}
		}
	}
}

func TestTheFilesOfExcel(t *testing.T) {
	unicodeText, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("n\tv\r\n0,5\t\"é\nb\"\r\n")
	want := api.Sweep{Columns: []string{"n", "v"}, Rows: [][]string{{"0,5", "é\nb"}}}
	for _, content := range []string{
		"\ufeffn,v\r\n\"0,5\",\"é\nb\"\r\n",
		"\ufeffsep=;\r\nRuns;;\r\n;;\r\nn;v;\r\n0,5;\"é\r\nb\";\r\n;;\r\n",
		unicodeText,
	} {
		if got, _, err := read(t, content); !Equal(got, want) || err != nil {
			t.Errorf("%q: got %q and %q, %v", content, got.Columns, got.Table.Unpack(), err)
		}
	}
}

func TestCellsStayAsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		`0,5`: "0,5", `1.234,50`: "1.234,50", `007`: "007", `1E-03`: "1E-03", `01/02/2027`: "01/02/2027",
		` padded `: " padded ", ``: "", `=A1`: "=A1", `#N/A`: "#N/A", `$(id)`: "$(id)", `5" disk`: `5" disk`, `C:\x\`: `C:\x\`,
		`"a;b"`: "a;b", `"say ""hi"""`: `say "hi"`, "\"a\n\nb\"": "a\n\nb",
	} {
		for _, wanted := range [][]string{{"v"}, nil} {
			wantTable(t, "n;v\n1;"+typed+"\n2;x\n", wanted, []string{"n", "v"}, []string{"1", want}, []string{"2", "x"})
		}
	}
}

func TestDecimalCommasAreNoDelimiter(t *testing.T) {
	for _, wanted := range [][]string{{"alpha"}, nil} {
		for _, content := range []string{"alpha\n0,5\n1,25\n", "alpha\n\"0,5\"\n\"1,25\"\n", "alpha;;\n0,5;;\n1,25;;\n"} {
			wantTable(t, content, wanted, []string{"alpha"}, []string{"0,5"}, []string{"1,25"})
		}
		for _, content := range []string{"alpha;beta\n0,5;1,5\n", "alpha\tbeta\n0,5\t1,5\n", "alpha,beta\n\"0,5\",\"1,5\"\n"} {
			wantTable(t, content, wanted, []string{"alpha", "beta"}, []string{"0,5", "1,5"})
		}
	}
}

func TestSpacesAreLayoutOnlyIfEveryDelimiterHasOne(t *testing.T) {
	header := []string{"a", "b"}
	wantTable(t, "a, b\n1,   2\n3, \" x, y\"\n", nil, header, []string{"1", "2"}, []string{"3", " x, y"})
	wantTable(t, "a, b\n1,\"x\"\n3, 4\n", nil, header, []string{"1", "x"}, []string{"3", "4"})
	wantTable(t, "a  | b\n10 | 2\n", nil, header, []string{"10", "2"})
	wantTable(t, "a,b\n1, 2\n", nil, header, []string{"1", " 2"})
	wantTable(t, "a, b\n1, 2\n3,4\n", nil, header, []string{"1", " 2"}, []string{"3", "4"})
}

func TestTheNamesInUseSettleWhatShapeCannot(t *testing.T) {
	wantTable(t, "name\nCurie, Marie\nNoether, Emmy\n", []string{"name"}, []string{"name"}, []string{"Curie, Marie"}, []string{"Noether, Emmy"})
	wantTable(t, "Runs\nseed\n1\n", []string{"seed"}, []string{"seed"}, []string{"1"})
	wantTable(t, "a,b;c\n1,2;3\n", []string{"c"}, []string{"a,b", "c"}, []string{"1,2", "3"})
	wantTable(t, "word\nthe\nword\n", []string{"word"}, []string{"word"}, []string{"the"}, []string{"word"})
}

func TestARowOfValuesIsNotTakenForTheHeader(t *testing.T) {
	wantTable(t, "kind,n\ntoy,1\nmodel,2\nreal,3\n", []string{"model"}, []string{"kind", "n"}, []string{"toy", "1"}, []string{"model", "2"}, []string{"real", "3"})
}

func TestWhatMaySurpriseIsNoted(t *testing.T) {
	for content, want := range map[string]string{
		"a,b\n1,2\n":          "",
		"Title\n\na,b\n1,2\n": "the header is on line 3; what is above it is left out",
		",a,b\n0,1,2\n":       "the first column has no name, and is left out",
	} {
		_, notes, err := read(t, content, "a")
		if got := strings.Join(notes, "\n"); !strings.HasSuffix(got, want) || (got == "") != (want == "") || err != nil {
			t.Errorf("%q: got %q, %v; want %q", content, notes, err, want)
		}
	}
}

func TestABadOrAmbiguousTableNamesLineCauseAndCure(t *testing.T) {
	for content, want := range map[string]string{
		"":                           "s.csv:1: the file is empty, or has only comments; it needs a header",
		",,\n\n":                     "s.csv:1: the file is empty",
		"a,b\n,\n":                   "s.csv:1: there is no row under the header",
		"1,2\n3,4\n":                 "s.csv:1: there is no header; add",
		"a,A \n1,2\n":                `s.csv:1: "a" and "A" name the same parameter; rename one`,
		"a,b\n1,2\n3\n":              "s.csv:3: this row has 1 cell, but the header on line 1 has 2; complete",
		"a,b\n1,0,5\n":               "s.csv:2: this row has 3 cells, but the header on line 1 has 2; put a value that holds ',' in quotes",
		"a,b\r\n\"x\ny\",2\r\n3\r\n": "s.csv:4: this row has 1 cell",
		"a,,b\n1,2,3\n":              "s.csv:2: column 2 has a value, but no name",
		"a,b\n1,2\nA,B\n3,4\n":       "s.csv:3: this row repeats the header; delete it",
		"a,b\n1,\"x\n2,y\n":          `s.csv:2: a cell starts with " and does not end with one`,
		"a,b\n1,\"x\"y\n":            `s.csv:2: a cell starts with " and does not end with one`,
		"a,b;c\n1,2;3\n":             "s.csv:1: the columns could be separated by ',' or by ';'; add a first line that says which, such as sep=;",
		"name\nCurie,M\nNoether,E\n": "s.csv:2: this could be the header, or a value in a single column",
		"word\nWord\nthe\n":          "s.csv:1: the header could be this line or line 2",
		"Runs\nseed\n1\n":            "s.csv:2: the header could be this line or line 1",
	} {
		_, _, err := read(t, content)
		wantError(t, content, err, want)
	}
}

func TestATablePastALimitIsRefused(t *testing.T) {
	var names []string
	for i := range maxColumns + 1 {
		names = append(names, fmt.Sprint("c", i))
	}
	full := strings.Repeat("x", int(maxValueSize))
	for want, content := range map[string]string{
		"s.csv:10000002: the sweep has more than the limit of 10,000,000 tasks": "a\n" + strings.Repeat("1\n", MaxTasks+1),
		"s.csv:1: the sweep has 1001 parameters":                                strings.Join(names, ",") + "\n",
		"s.csv:2: this line has more than the limit of 16384 cells":             "a,b\n1" + strings.Repeat(",", maxCells),
		"is above the limit of 64 KiB":                                          "a\n" + full + "x",
		"s.csv:2: the values of one task are above the limit of 256 KiB":        "a,b,c,d,e\n" + strings.Repeat(full+",", 5),
		"s.csv: the file is larger than the limit of 64 MiB":                    strings.Repeat("\n", int(MaxTableSize)+1),
	} {
		_, _, err := read(t, content, "a")
		wantError(t, content, err, want)
	}
}

func FuzzCSVGivesASoundSweepOrAPlace(f *testing.F) {
	for _, seed := range []string{"a,b\n1,2\n", "sep=;\nT;;\n;a;b\n0;0,5;\"x\"\"\n\"", "T\n\nb\ta\r1\t2", "a, b\n1, \"2\"", "x,y\n\nb,c\n1,2"} {
		f.Add(seed, "a")
	}
	place := regexp.MustCompile(`^s\.csv:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text, name string) {
		if strings.ContainsRune(text, 0) { // textfile refuses it
			return
		}
		s, _, err := parseCSV("s.csv", text, strings.Fields(name))
		if err != nil && !place.MatchString(err.Error()) || err == nil && Check(s) != nil {
			t.Errorf("%q gives %q, %v", text, s.Table.Unpack(), err)
		}
	})
}

func FuzzCSVReadsWhatEncodingCSVWrites(f *testing.F) {
	f.Add("a, b", `"`, "$(id)\né", uint8(0))
	f.Add("a", "0,5", " ", uint8(1))
	f.Fuzz(func(t *testing.T, first, second, third string, mark uint8) {
		rows := [][]string{{"1", first, second}, {"2", third, first}}
		if checkTable(api.Sweep{Columns: []string{"n", "a", "b"}, Rows: rows}) != nil {
			return
		}
		var text strings.Builder
		writer := csv.NewWriter(&text)
		writer.Comma = rune(marks[int(mark)%len(marks)])
		if err := writer.WriteAll(slices.Insert(slices.Clone(rows), 0, []string{"n", "a", "b"})); err != nil {
			t.Fatal(err)
		}
		if s, _, err := parseCSV("s.csv", text.String(), []string{"a", "b"}); !reflect.DeepEqual(s.Table.Unpack(), rows) || err != nil {
			t.Errorf("%q gives %q, %v", text.String(), s.Table.Unpack(), err)
		}
	})
}
